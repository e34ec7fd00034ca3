#include "support/check.h"

#include "base/address.h"
#include "base/numbers.h"

#include <arpa/inet.h>
#include <string.h>

static void addresses_have_one_written_form(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"unix:///run/curio/cuzk.sock", "unix:///run/curio/cuzk.sock"},
        {"unix:/run/a b.sock", "unix:///run/a b.sock"},
        {"/run/cuzk.sock", "unix:///run/cuzk.sock"},
        {"unix://here.sock", "unix:here.sock"},
        {"127.0.0.1:9820", "127.0.0.1:9820"},
        {"http://localhost:9820/", "localhost:9820"},
        {"[::1]:0", "[::1]:0"},
        {"/ip4/127.0.0.1/tcp/9820/http", "127.0.0.1:9820"},
        {"/ip6/::1/tcp/9820", "[::1]:9820"},
        {"/dns4/prover.example/tcp/1/ws", "prover.example:1"},
        {"unix:///ip4/socket", "unix:///ip4/socket"},
        {":65535", "0.0.0.0:65535"},
    };
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        cuzk_address address;
        assert_ok(cuzk_address_parse(&address, cases[i][0]));
        assert_string_equal(cuzk_address_format(&address).text, cases[i][1]);
    }
}

static void half_a_multiaddress_is_no_path(void **state) {
    (void)state;
    static const char *const cases[] = {"/ip4/127.0.0.1", "/ip4//tcp/1", "/ip4/127.0.0.1/udp/1",
                                        "/ip4/127.0.0.1/tcp/65536", "/ip4/127.0.0.1/tcp/1/https"};
    cuzk_address address;
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++)
        assert_fails(cuzk_address_parse(&address, cases[i]), CUZK_ERR_INPUT, "is not an address");
}

static void bad_addresses_are_refused(void **state) {
    (void)state;
    static const char *const bad[] = {"",        "9820",      "localhost", "localhost:", "host:65536",    "host:-1",
                                      "::1:980", "[::1:9820", "[:1",       "a b:1",      "https://a:443", "a:1/path"};
    cuzk_address address;
    for (size_t i = 0; i < CUZK_COUNT_OF(bad); i++)
        assert_fails(cuzk_address_parse(&address, bad[i]), CUZK_ERR_INPUT, "is not an address");
    assert_fails(cuzk_address_parse(&address, "unix://"), CUZK_ERR_INPUT, "empty");
    char path[109] = "";
    memset(path, '/', 107);
    assert_ok(cuzk_address_parse(&address, path));
    path[107] = 'x';
    assert_fails(cuzk_address_parse(&address, path), CUZK_ERR_INPUT, "107 bytes at most");
}

/* Valid until the next call. */
static const struct sockaddr *peer(const char *host) {
    static struct sockaddr_in v4 = {.sin_family = AF_INET};
    static struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
    if (inet_pton(AF_INET, host, &v4.sin_addr) == 1) return (const struct sockaddr *)&v4;
    assert_int_equal(inet_pton(AF_INET6, host, &v6.sin6_addr), 1);
    return (const struct sockaddr *)&v6;
}

static void networks_hold_their_addresses(void **state) {
    (void)state;
    static const struct {
        const char *network, *inside, *outside;
    } cases[] = {
        {"10.0.0.0/8", "10.255.0.1", "11.0.0.0"},
        {"10.0.0.0/8", "::ffff:10.1.2.3", "::10.1.2.3"},
        {"192.0.2.130/25", "192.0.2.255", "192.0.2.127"},
        {"127.0.0.1", "127.0.0.1", "127.0.0.2"},
        {"0.0.0.0/0", "203.0.113.9", "::1"},
        {"fd00::/8", "fdff::1", "fe00::"},
    };
    cuzk_network network;
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        assert_ok(cuzk_network_parse(&network, cases[i].network));
        assert_true(cuzk_network_contains(&network, peer(cases[i].inside)));
        assert_false(cuzk_network_contains(&network, peer(cases[i].outside)));
    }
    static const char *const bad[] = {"", "10.0.0.0/", "10.0.0.0/33", "::/129", "10/8", "localhost", "10.0.0.0/8/8"};
    for (size_t i = 0; i < CUZK_COUNT_OF(bad); i++)
        assert_fails(cuzk_network_parse(&network, bad[i]), CUZK_ERR_INPUT, "is not a network");
}

static void public_addresses_are_told_from_private_ones(void **state) {
    (void)state;
    static const char *const open[] = {"0.0.0.0", "::", "203.0.113.9", "172.32.0.1", "2001:db8::1"};
    static const char *const closed[] = {"127.0.0.1", "::1", "10.1.2.3", "172.31.0.1", "192.168.1.1", "fd00::1"};
    for (size_t i = 0; i < CUZK_COUNT_OF(open); i++)
        assert_true(cuzk_address_is_public(peer(open[i])));
    for (size_t i = 0; i < CUZK_COUNT_OF(closed); i++)
        assert_false(cuzk_address_is_public(peer(closed[i])));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_have_one_written_form),
        cmocka_unit_test(half_a_multiaddress_is_no_path),
        cmocka_unit_test(bad_addresses_are_refused),
        cmocka_unit_test(networks_hold_their_addresses),
        cmocka_unit_test(public_addresses_are_told_from_private_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
