#include "base/address.h"

#include "base/numbers.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IPV4_OFFSET = 12 };
static const uint8_t ipv4_prefix[IPV4_OFFSET] = {[10] = 0xff, 0xff};

static bool skip_prefix(const char **text, const char *prefix) {
    if (strncmp(*text, prefix, strlen(prefix)) != 0) return false;
    *text += strlen(prefix);
    return true;
}

/* One to five digits, followed by exactly `end`. */
static bool read_small_number(unsigned long *number, const char *text, const char *end) {
    const size_t digits = strspn(text, "0123456789");
    *number = strtoul(text, NULL, 10);
    return digits >= 1 && digits <= 5 && strcmp(text + digits, end) == 0;
}

static cuzk_status parse_path(cuzk_address *address, const char *path) {
    if (!*path) return CUZK_FAIL(CUZK_ERR_INPUT, "the socket's path is empty");
    if (strlen(path) >= sizeof address->path)
        return CUZK_FAIL(CUZK_ERR_INPUT, "a socket's path can have %zu bytes at most, and \"%s\" has %zu",
                         sizeof address->path - 1, path, strlen(path));
    address->is_unix = true;
    memcpy(address->path, path, strlen(path) + 1);
    return CUZK_OK;
}

static bool parse_host_and_port(cuzk_address *address, const char *text) {
    const char *colon = strrchr(text, ':');
    unsigned long port;
    if (!colon || !(read_small_number(&port, colon + 1, "") || read_small_number(&port, colon + 1, "/"))) return false;
    const bool bracketed = text[0] == '[' && colon[-1] == ']';
    const char *host = text + bracketed;
    const size_t length = (size_t)(colon - host) - bracketed;
    if (port > UINT16_MAX || length >= sizeof address->host) return false;
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    if (length == 0) snprintf(address->host, sizeof address->host, "%s", "0.0.0.0");
    address->port = (uint16_t)port;
    return !strpbrk(address->host, bracketed ? "[]/ " : "[]/ :");
}

/* The form in which Lotus's and Curio's own settings have addresses. */
static bool skip_multiaddress_prefix(const char **text) {
    return skip_prefix(text, "/ip4/") || skip_prefix(text, "/ip6/") || skip_prefix(text, "/dns/") ||
           skip_prefix(text, "/dns4/") || skip_prefix(text, "/dns6/");
}

static bool parse_multiaddress(cuzk_address *address, const char *host) {
    static const char *const endings[] = {"", "/", "/http", "/ws"};
    const size_t length = strcspn(host, "/[] ");
    const char *rest = host + length;
    if (length == 0 || length >= sizeof address->host || !skip_prefix(&rest, "/tcp/")) return false;
    memcpy(address->host, host, length);
    for (size_t i = 0; i < CUZK_COUNT_OF(endings); i++) {
        unsigned long port;
        if (!read_small_number(&port, rest, endings[i])) continue;
        address->port = (uint16_t)port;
        return port <= UINT16_MAX;
    }
    return false;
}

cuzk_status cuzk_address_parse(cuzk_address *address, const char *text) {
    *address = (cuzk_address){0};
    const char *rest = text;
    if (skip_multiaddress_prefix(&rest))
        return parse_multiaddress(address, rest)
                   ? CUZK_OK
                   : CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not an address such as /ip4/127.0.0.1/tcp/9820", text);
    if (skip_prefix(&rest, "unix://") || skip_prefix(&rest, "unix:") || rest[0] == '/')
        return parse_path(address, rest);
    skip_prefix(&rest, "http://");
    if (parse_host_and_port(address, rest)) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT,
                     "\"%s\" is not an address such as 127.0.0.1:9820, [::1]:9820 or unix:///run/cuzk.sock", text);
}

cuzk_address_text cuzk_address_format(const cuzk_address *address) {
    cuzk_address_text out;
    if (address->is_unix)
        snprintf(out.text, sizeof out.text, "unix:%s%s", address->path[0] == '/' ? "//" : "", address->path);
    else if (strchr(address->host, ':'))
        snprintf(out.text, sizeof out.text, "[%s]:%u", address->host, address->port);
    else
        snprintf(out.text, sizeof out.text, "%s:%u", address->host, address->port);
    return out;
}

cuzk_address cuzk_address_of(const struct sockaddr *socket_address, socklen_t length) {
    cuzk_address address = {.is_unix = socket_address->sa_family == AF_UNIX};
    char port[8] = "0";
    if (address.is_unix) {
        const int path_length = (int)length - (int)offsetof(struct sockaddr_un, sun_path);
        snprintf(address.path, sizeof address.path, "%.*s", path_length,
                 ((const struct sockaddr_un *)socket_address)->sun_path);
    } else {
        getnameinfo(socket_address, length, address.host, sizeof address.host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    }
    address.port = (uint16_t)strtoul(port, NULL, 10);
    return address;
}

cuzk_status cuzk_address_resolve(struct addrinfo **candidates, const cuzk_address *address) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    const int error = getaddrinfo(address->host, port, &hints, candidates);
    return error ? CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "cannot look up %s: %s", address->host, gai_strerror(error))
                 : CUZK_OK;
}

struct sockaddr_un cuzk_address_unix(const cuzk_address *address) {
    struct sockaddr_un socket_address = {.sun_family = AF_UNIX};
    memcpy(socket_address.sun_path, address->path, sizeof address->path);
    return socket_address;
}

cuzk_status cuzk_network_parse(cuzk_network *network, const char *text) {
    char host[INET6_ADDRSTRLEN];
    const size_t length = strcspn(text, "/");
    snprintf(host, sizeof host, "%.*s", (int)length, text);
    memcpy(network->bytes, ipv4_prefix, IPV4_OFFSET);
    unsigned long width = 0;
    if (inet_pton(AF_INET, host, network->bytes + IPV4_OFFSET) == 1)
        width = 32;
    else if (inet_pton(AF_INET6, host, network->bytes) == 1)
        width = 128;
    unsigned long bits = width;
    if (width == 0 || length >= sizeof host || (text[length] && !read_small_number(&bits, text + length + 1, "")) ||
        bits > width)
        return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a network such as 10.0.0.0/8 or fd00::/8", text);
    network->prefix_bits = (unsigned)(128 - width + bits);
    return CUZK_OK;
}

bool cuzk_network_contains(const cuzk_network *network, const struct sockaddr *peer) {
    uint8_t bytes[16];
    if (peer->sa_family == AF_INET) {
        memcpy(bytes, ipv4_prefix, IPV4_OFFSET);
        memcpy(bytes + IPV4_OFFSET, &((const struct sockaddr_in *)peer)->sin_addr, 4);
    } else if (peer->sa_family == AF_INET6) {
        memcpy(bytes, &((const struct sockaddr_in6 *)peer)->sin6_addr, sizeof bytes);
    } else {
        return false;
    }
    for (unsigned bit = 0; bit < network->prefix_bits; bit++)
        if ((bytes[bit / 8] ^ network->bytes[bit / 8]) & (0x80 >> bit % 8)) return false;
    return true;
}

bool cuzk_address_is_public(const struct sockaddr *socket_address) {
    static const char *const inside[] = {"127.0.0.0/8",   "10.0.0.0/8",     "172.16.0.0/12", "192.168.0.0/16",
                                         "100.64.0.0/10", "169.254.0.0/16", "::1",           "fc00::/7",
                                         "fe80::/10"};
    cuzk_network network;
    for (size_t i = 0; i < CUZK_COUNT_OF(inside); i++)
        if (cuzk_network_parse(&network, inside[i]) == CUZK_OK && cuzk_network_contains(&network, socket_address))
            return false;
    return socket_address->sa_family != AF_UNIX;
}
