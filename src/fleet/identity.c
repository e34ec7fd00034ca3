#include "fleet/identity.h"

#include "base/file.h"
#include "fleet/text.h"
#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECRET_FILE "authority.pem"

enum { LABEL_DIGITS = 12, DAY = 86400, VALID_DAYS = 20 * 365, MAX_FILE_BYTES = 1 << 14 };

typedef struct {
    EVP_PKEY *key;
    X509 *certificate;
} party;

static void party_free(party *who) {
    EVP_PKEY_free(who->key);
    X509_free(who->certificate);
}

static cuzk_status outcome(bool good, const char *what) {
    if (good) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_IO, "cannot %s: %s", what, cuzk_tls_reason(ERR_get_error()));
}

cuzk_state_path cuzk_state_file(const char *folder, const char *name) {
    cuzk_state_path path;
    CUZK_PRINT(path.text, "%s/%s", folder, name);
    return path;
}

static bool extend(X509 *certificate, X509 *issuer, int id, const char *value) {
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, id, value);
    const bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

/* With no `usage`, `who` is its own issuer and becomes an authority. Validity starts early, for wrong clocks. */
static cuzk_status issue(party *who, const party *issuer, const char *name, const char *usage) {
    char dns_name[CUZK_TEXT_BYTES + 4];
    CUZK_PRINT(dns_name, "DNS:%s", name);
    uint64_t serial = 0;
    who->key = EVP_EC_gen("P-256");
    X509 *made = who->certificate = X509_new();
    const bool good =
        who->key && made && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
        X509_set_version(made, X509_VERSION_3) && ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial | 1) &&
        X509_gmtime_adj(X509_getm_notBefore(made), -DAY) &&
        X509_time_adj_ex(X509_getm_notAfter(made), VALID_DAYS, 0, NULL) && X509_set_pubkey(made, who->key) &&
        X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC, (const unsigned char *)name, -1, -1,
                                   0) &&
        X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate)) &&
        extend(made, issuer->certificate, NID_basic_constraints, usage ? "critical,CA:FALSE" : "critical,CA:TRUE") &&
        extend(made, issuer->certificate, NID_key_usage, usage ? "digitalSignature" : "keyCertSign") &&
        extend(made, issuer->certificate, NID_subject_key_identifier, "hash") &&
        (!usage || (extend(made, issuer->certificate, NID_authority_key_identifier, "keyid") &&
                    extend(made, issuer->certificate, NID_ext_key_usage, usage) &&
                    extend(made, issuer->certificate, NID_subject_alt_name, dns_name))) &&
        X509_sign(made, issuer->key, EVP_sha256());
    return outcome(good, "make a certificate");
}

typedef struct {
    char text[2000];
    size_t length;
} pem;

static cuzk_status to_pem(pem *out, const party *who, bool with_key) {
    BIO *memory = BIO_new(BIO_s_mem());
    const bool good = memory && PEM_write_bio_X509(memory, who->certificate) &&
                      (!with_key || PEM_write_bio_PrivateKey(memory, who->key, NULL, NULL, 0, NULL, NULL)) &&
                      BIO_read_ex(memory, out->text, sizeof out->text, &out->length) && BIO_eof(memory);
    BIO_free(memory);
    return outcome(good, "write a certificate");
}

static cuzk_status to_hex(char *out, size_t size, const void *bytes, size_t length) {
    return outcome(OPENSSL_buf2hexstr_ex(out, size, NULL, bytes, length, '\0'), "write hex");
}

static cuzk_status random_hex(char *out, size_t digits) {
    unsigned char bytes[32];
    CUZK_TRY(outcome(RAND_bytes(bytes, sizeof bytes) == 1, "get random bytes"));
    return to_hex(out, digits + 1, bytes, digits / 2);
}

static bool has(const cuzk_fleet *fleet, const char *name) {
    return access(cuzk_state_file(fleet->state_dir, name).text, F_OK) == 0;
}

static cuzk_status save(const cuzk_fleet *fleet, const char *name, const party *who, bool with_key) {
    pem file = {0};
    CUZK_TRY(to_pem(&file, who, with_key));
    return cuzk_file_replace(cuzk_state_file(fleet->state_dir, name).text, file.text, file.length);
}

static cuzk_status load_authority(party *authority, const cuzk_fleet *fleet) {
    const cuzk_state_path path = cuzk_state_file(fleet->state_dir, SECRET_FILE);
    BIO *file = BIO_new_file(path.text, "r");
    const bool good = file && (authority->certificate = PEM_read_bio_X509(file, NULL, NULL, "")) &&
                      (authority->key = PEM_read_bio_PrivateKey(file, NULL, NULL, ""));
    BIO_free(file);
    return outcome(good, "read it") == CUZK_OK ? CUZK_OK : CUZK_FAIL_WITHIN(CUZK_ERR_IO, "%s", path.text);
}

cuzk_status cuzk_identity_prepare(const cuzk_fleet *fleet) {
    party authority = {0}, client = {0};
    cuzk_token token;
    const bool is_new = !has(fleet, SECRET_FILE);
    cuzk_status status = is_new ? issue(&authority, &authority, "cuzk fleet", NULL) : load_authority(&authority, fleet);
    if (status == CUZK_OK && (is_new || !has(fleet, CUZK_AUTHORITY_FILE)))
        status = save(fleet, CUZK_AUTHORITY_FILE, &authority, false);
    if (status == CUZK_OK && (is_new || !has(fleet, CUZK_CLIENT_FILE))) {
        status = issue(&client, &authority, "client", "clientAuth");
        if (status == CUZK_OK) status = save(fleet, CUZK_CLIENT_FILE, &client, true);
    }
    /* Last, so that a set which was left half made is made again. */
    if (status == CUZK_OK && is_new) status = save(fleet, SECRET_FILE, &authority, true);
    party_free(&client);
    party_free(&authority);
    if (status != CUZK_OK || has(fleet, CUZK_TOKEN_FILE)) return status;
    CUZK_TRY(random_hex(token.text, sizeof token.text - 1));
    return cuzk_file_create(cuzk_state_file(fleet->state_dir, CUZK_TOKEN_FILE).text, token.text, strlen(token.text));
}

cuzk_status cuzk_operator_token(cuzk_token *token, const cuzk_fleet *fleet) {
    const cuzk_state_path path = cuzk_state_file(fleet->state_dir, CUZK_TOKEN_FILE);
    uint8_t *text = NULL;
    size_t length = 0;
    CUZK_TRY(cuzk_file_read(&text, &length, path.text, MAX_FILE_BYTES));
    const bool whole = strspn((const char *)text, "0123456789ABCDEF") == sizeof token->text - 1;
    CUZK_PRINT(token->text, "%s", (const char *)text);
    free(text);
    return whole ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "%s is damaged: remove it to get a new token", path.text);
}

cuzk_status cuzk_worker_token(cuzk_token *token, const cuzk_fleet *fleet, const char *label) {
    uint8_t *secret = NULL, digest[32];
    size_t length = 0;
    CUZK_TRY(cuzk_file_read(&secret, &length, cuzk_state_file(fleet->state_dir, SECRET_FILE).text, MAX_FILE_BYTES));
    const bool good = HMAC(EVP_sha256(), secret, (int)length, (const uint8_t *)label, strlen(label), digest, NULL);
    free(secret);
    CUZK_TRY(outcome(good, "make a token"));
    return to_hex(token->text, sizeof token->text, digest, sizeof digest);
}

bool cuzk_token_matches(const cuzk_token *token, const char *header) {
    char wanted[sizeof token->text + 8];
    CUZK_PRINT(wanted, "Bearer %s", token->text);
    return header && strlen(header) == strlen(wanted) && CRYPTO_memcmp(header, wanted, strlen(wanted)) == 0;
}

cuzk_status cuzk_label_new(char label[CUZK_TEXT_BYTES], const cuzk_fleet *fleet) {
    uint64_t number = 0;
    CUZK_TRY(outcome(RAND_bytes((unsigned char *)&number, sizeof number) == 1, "get random bytes"));
    cuzk_print_into(label, CUZK_TEXT_BYTES, "%s-%0*llx", fleet->label, LABEL_DIGITS,
                    (unsigned long long)(number >> (64 - 4 * LABEL_DIGITS)));
    return CUZK_OK;
}

bool cuzk_label_is_ours(const cuzk_fleet *fleet, const char *label) {
    const size_t length = strlen(fleet->label);
    return length && strlen(label) == length + 1 + LABEL_DIGITS && strncmp(label, fleet->label, length) == 0 &&
           label[length] == '-' && strspn(label + length + 1, "0123456789abcdef") == LABEL_DIGITS;
}

cuzk_status cuzk_credentials_new(cuzk_credentials *out, const cuzk_fleet *fleet, const char *label) {
    party authority = {0}, worker = {0};
    pem own = {0}, trusted = {0};
    cuzk_status status = load_authority(&authority, fleet);
    if (status == CUZK_OK) status = issue(&worker, &authority, label, "serverAuth");
    if (status == CUZK_OK) status = to_pem(&own, &worker, true);
    if (status == CUZK_OK) status = to_pem(&trusted, &authority, false);
    party_free(&worker);
    party_free(&authority);
    CUZK_TRY(status);
    CUZK_TRY(to_hex(out->identity, sizeof out->identity, own.text, own.length));
    CUZK_TRY(to_hex(out->authority, sizeof out->authority, trusted.text, trusted.length));
    return cuzk_worker_token(&out->token, fleet, label);
}

cuzk_variable_name cuzk_piece_name(const char *variable, size_t index) {
    cuzk_variable_name name;
    if (index == 0)
        CUZK_PRINT(name.text, "%s", variable);
    else
        CUZK_PRINT(name.text, "%s_%zu", variable, index);
    return name;
}
