#ifndef CUZK_NET_TLS_H
#define CUZK_NET_TLS_H

#include "config/config.h"

#include <openssl/ssl.h>

/* A server context for HTTP/2 that demands a client certificate if there is a client CA. Null if no file is set. */
cuzk_status cuzk_tls_new(SSL_CTX **context, const cuzk_tls_files *files);

/* Words for an OpenSSL error code. Never null. */
const char *cuzk_tls_reason(unsigned long error);

#endif
