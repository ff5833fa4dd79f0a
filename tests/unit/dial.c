/* Falling through a host's addresses. Each address is a loopback socket of the test's own. */
#include "net/dial.h"

#include <unistd.h>

#include "support/check.h"

/* A bound socket refuses; one whose backlog is full stays silent, like an address without a route. */
enum behaviour { ACCEPTS, REFUSES, SILENT };

struct host {
    struct destination destination;
    int descriptors[2 * DNS_MAX_ADDRESSES];
    size_t descriptor_count;
    struct net_failure failure;
    int winner; /* the index of the address that was reached, or -1 */
};

static int open_socket(struct host *host, sa_family_t family)
{
    return host->descriptors[host->descriptor_count++] = socket(family, SOCK_STREAM, 0);
}

static void add_address(struct host *host, sa_family_t family, enum behaviour behaviour)
{
    struct addresses *addresses = &host->destination.name.addresses;
    size_t at = addresses->count++;
    if (family == AF_INET6)
        addresses->at[at].v6 = (struct sockaddr_in6){AF_INET6, .sin6_addr = in6addr_loopback};
    else
        addresses->at[at].v4 = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *address = &addresses->at[at].any;
    socklen_t len = sizeof addresses->at[at];
    int descriptor = open_socket(host, family);
    if (bind(descriptor, address, len) != 0 && family == AF_INET6)
        skip();
    assert_int_equal(getsockname(descriptor, address, &len), 0);
    if (behaviour != REFUSES)
        assert_int_equal(listen(descriptor, 0), 0);
    if (behaviour == SILENT)
        assert_int_equal(connect(open_socket(host, family), address, len), 0);
}

static void on_dialed(void *context, struct stream *stream, const struct net_failure *failure)
{
    struct host *host = context;
    const struct addresses *addresses = &host->destination.name.addresses;
    struct sockaddr_storage peer;
    if (failure)
        host->failure = *failure;
    for (size_t i = 0; stream && stream_peer(stream, &peer) && i < addresses->count; i++)
        if (memcmp(&peer, &addresses->at[i], sizeof(struct sockaddr_in)) == 0)
            host->winner = (int)i;
    stream_close(stream);
}

static void dial_host(struct host *host, uint64_t timeout_ms)
{
    host->destination.name.host = "localhost";
    host->destination.name.expires_at = UINT64_MAX;
    host->winner = -1;
    dial_start(&host->destination, timeout_ms, on_dialed, host);
    loop_run();
    while (host->descriptor_count > 0)
        close(host->descriptors[--host->descriptor_count]);
}

static void assert_falls_through(sa_family_t family, enum behaviour first)
{
    struct host host = {0};
    add_address(&host, family, first);
    add_address(&host, AF_INET, REFUSES);
    add_address(&host, family, ACCEPTS);
    dial_host(&host, 60000);
    assert_int_equal(host.winner, 2);
}

TEST(a_refusal_falls_through_to_the_other_family)
{
    assert_falls_through(AF_INET6, REFUSES);
}

TEST(silence_falls_through)
{
    assert_falls_through(AF_INET, SILENT);
}

TEST(it_fails_once_every_address_has)
{
    struct host host = {0};
    for (int i = 0; i < DNS_MAX_ADDRESSES; i++)
        add_address(&host, AF_INET, REFUSES);
    dial_host(&host, 60000);
    assert_int_equal(host.failure.fault, NET_CONNECT);
    assert_false(host.failure.request_sent);
}

TEST(silence_everywhere_times_out)
{
    struct host host = {0};
    add_address(&host, AF_INET, REFUSES);
    add_address(&host, AF_INET, SILENT);
    dial_host(&host, 300);
    assert_int_equal(host.failure.fault, NET_TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_falls_through_to_the_other_family),
        cmocka_unit_test(silence_falls_through),
        cmocka_unit_test(it_fails_once_every_address_has),
        cmocka_unit_test(silence_everywhere_times_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
