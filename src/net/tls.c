#include "net/tls.h"

#include <openssl/err.h>
#include <string.h>

const char *cuzk_tls_reason(unsigned long error) {
    const char *reason = ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return reason ? reason : "unknown error";
}

static cuzk_status file_error(const char *key, const char *path) {
    cuzk_error_set("%s: cannot use %s: %s", key, path, cuzk_tls_reason(ERR_get_error()));
    ERR_clear_error();
    return CUZK_ERR_INPUT;
}

static int choose_http2(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_length,
                        const unsigned char *offered, unsigned offered_length, void *context) {
    (void)ssl, (void)context;
    static const unsigned char ours[] = {2, 'h', '2'};
    const int outcome =
        SSL_select_next_proto((unsigned char **)chosen, chosen_length, ours, sizeof ours, offered, offered_length);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static cuzk_status configure(SSL_CTX *context, const cuzk_tls_files *files) {
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_alpn_select_cb(context, choose_http2, NULL);
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* an encrypted key fails, where OpenSSL would prompt */
    if (SSL_CTX_use_certificate_chain_file(context, files->certificate) != 1)
        return file_error("tls.certificate", files->certificate);
    if (SSL_CTX_use_PrivateKey_file(context, files->key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return file_error("tls.key", files->key);
    if (!files->client_ca[0]) return CUZK_OK;
    if (SSL_CTX_load_verify_file(context, files->client_ca) != 1) return file_error("tls.client_ca", files->client_ca);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return CUZK_OK;
}

cuzk_status cuzk_tls_new(SSL_CTX **context, const cuzk_tls_files *files) {
    *context = NULL;
    if (!files->certificate[0] && !files->key[0] && !files->client_ca[0]) return CUZK_OK;
    if (!files->certificate[0] || !files->key[0])
        return CUZK_FAIL(CUZK_ERR_INPUT, "TLS needs both tls.certificate and tls.key");
    if (!(*context = SSL_CTX_new(TLS_server_method()))) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = configure(*context, files);
    if (status != CUZK_OK) {
        SSL_CTX_free(*context);
        *context = NULL;
    }
    return status;
}
