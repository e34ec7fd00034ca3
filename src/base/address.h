/* Socket addresses and networks as they are written in settings and flags. */
#ifndef CUZK_BASE_ADDRESS_H
#define CUZK_BASE_ADDRESS_H

#include "base/status.h"

#include <netdb.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

typedef struct {
    bool is_unix;
    char path[sizeof((struct sockaddr_un *)0)->sun_path];
    char host[256]; /* a name or a numeric address, without brackets */
    uint16_t port;  /* 0 lets the kernel choose */
} cuzk_address;

/* "unix:///path", "unix:path", "/path", "host:port", "[::1]:port", ":port" for every interface, "http://host:port"
 * or "/ip4/host/tcp/port/http". Names are not looked up. */
cuzk_status cuzk_address_parse(cuzk_address *address, const char *text);

typedef struct {
    char text[272];
} cuzk_address_text;

/* A form that cuzk_address_parse and Curio both read. */
cuzk_address_text cuzk_address_format(const cuzk_address *address);

/* The numeric address of a bound socket or of a peer. */
cuzk_address cuzk_address_of(const struct sockaddr *socket_address, socklen_t length);

/* The candidates for a TCP address. Free them with freeaddrinfo. */
cuzk_status cuzk_address_resolve(struct addrinfo **candidates, const cuzk_address *address);

struct sockaddr_un cuzk_address_unix(const cuzk_address *address);

/* IPv4 is held as ::ffff:a.b.c.d, which is also how an IPv6 listener sees IPv4 peers. */
typedef struct {
    uint8_t bytes[16];
    unsigned prefix_bits;
} cuzk_network;

/* "10.0.0.0/8", "fd00::/8", or one address. */
cuzk_status cuzk_network_parse(cuzk_network *network, const char *text);

bool cuzk_network_contains(const cuzk_network *network, const struct sockaddr *peer);

/* False for Unix sockets and for loopback, private and link-local addresses. True for "every interface". */
bool cuzk_address_is_public(const struct sockaddr *socket_address);

#endif
