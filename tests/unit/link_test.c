/* Failover, relays, pauses, and the MySQL greeting that decides on TLS. */
#include "drivers/mysql/greeting.h"
#include "net/backoff.h"
#include "net/relay.h"
#include "support.h"

static const tb_link_tls plain = {0};

static tb_deadline soon(void)
{
    return tb_deadline_within((tb_deadline){0}, 60 * TB_SECOND);
}

/* A server's port says how it behaves. Nothing is connected to. */
enum { SILENT = 1, REFUSES, REJECTS_US, IS_FULL, SERVES };

static tb_attempt pretend(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    int port = address->host->port;
    tb_buf_printf(context, "%d", port);
    while (port == SILENT && !tb_deadline_passed(deadline))
        tb_sleep(TB_MILLISECOND, NULL);
    tb_error_set(err, port == IS_FULL ? TB_ERR_FULL : TB_ERR_TOOL, "reason %d", port);
    if (port == SERVES)
        return TB_ATTEMPT_SUCCEEDED;
    return port == REJECTS_US ? TB_ATTEMPT_FATAL : TB_ATTEMPT_FAILED;
}

/* The ports in the order that they were tried in. */
static const char *try_ports(const char *ports, tb_error *err)
{
    tb_host hosts[8];
    for (size_t i = 0; ports[i]; i++)
        hosts[i] = (tb_host){.name = "127.0.0.1", .port = ports[i] - '0'};
    tb_buf tried = test_buf();
    *err = (tb_error){.arena = &test_arena};
    tb_failover failover = {.hosts = hosts,
                            .host_count = strlen(ports),
                            .timeout = strchr(ports, '0' + SILENT) ? 20 * TB_MILLISECOND : 60 * TB_SECOND,
                            .attempt = pretend,
                            .context = &tried};
    tb_try_hosts(&failover, err);
    return tb_buf_str(&tried).data;
}

TEST(hosts_are_tried_in_order_and_a_silent_one_goes_last)
{
    tb_error err;
    assert_string_equal(try_ports("252", &err), "25");
    assert_string_equal(try_ports("235", &err), "23");
    assert_string_equal(err.message.data, "unable to connect to 127.0.0.1:2: reason 2; 127.0.0.1:3: reason 3");
    assert_string_equal(try_ports("42", &err), "42");
    assert_int_equal(err.kind, TB_ERR_FULL);
    assert_string_equal(try_ports("15", &err), "15");
    assert_string_equal(try_ports("15", &err), "5");
    assert_string_equal(try_ports("12", &err), "21");
}

TEST(a_relay_admits_one_socket_and_carries_its_bytes_both_ways)
{
    tb_error err = {.arena = &test_arena};
    int ends[2];
    assert_true(tb_socket_pair(ends));
    tb_link *server = tb_link_adopt(ends[1]);
    tb_relay *relay = tb_relay_open(tb_link_adopt(ends[0]), &err);
    CHECK(relay, "%s", err.message.data);
    tb_link *stranger = tb_link_open(TB_RELAY_HOST, tb_relay_port(relay), &plain, soon(), &err);
    tb_link *client = tb_link_open(TB_RELAY_HOST, tb_relay_port(relay), &plain, soon(), &err);
    CHECK(stranger && client && tb_relay_admit(relay, tb_link_stream(client).fd, soon(), &err), "%s", err.message.data);

    char piece[1000];
    for (int round = 0; round < 50; round++) {
        tb_str bytes = random_bytes(60000);
        assert_true(tb_link_write(round % 2 ? client : server, bytes, soon(), &err));
        tb_buf got = test_buf();
        while (got.len < bytes.len) {
            size_t len = tb_link_read(round % 2 ? server : client, piece, sizeof piece, soon(), &err);
            CHECK(len, "%s", err.message.data);
            tb_buf_add(&got, (tb_str){piece, len});
        }
        assert_true(tb_str_equal(tb_buf_str(&got), bytes));
    }
    assert_int_equal(tb_link_read(stranger, piece, sizeof piece, soon(), &err), 0);
    assert_string_equal(err.message.data, "the server closed the connection");

    assert_true(tb_link_write(server, TB_STR("bye"), soon(), &err));
    tb_link_close(server);
    assert_int_equal(tb_link_read(client, piece, sizeof piece, soon(), &err), 3);
    assert_int_equal(tb_link_read(client, piece, sizeof piece, soon(), &err), 0);
    assert_string_equal(err.message.data, "the server closed the connection");
    tb_link_close(stranger);
    tb_link_close(client);
    tb_relay_close(relay);
}

TEST(pauses_double_up_to_the_longest)
{
    tb_backoff backoff = {.first = 3, .longest = 20, .max_tries = 2};
    const int64_t expected[] = {3, 6, 12, 20, 20};
    for (size_t i = 0; i < TB_COUNT(expected); i++)
        assert_int_equal(tb_backoff_pause(&backoff, (int64_t)i + 1), expected[i]);
    assert_true(tb_backoff_wait(&backoff, 1, NULL));
    assert_false(tb_backoff_wait(&backoff, 2, NULL));
    backoff = (tb_backoff){.first = 3, .longest = INT64_MAX, .jitters = true};
    assert_in_range(tb_backoff_pause(&backoff, INT64_MAX), INT64_MAX / 2, INT64_MAX);
}

TEST(a_mysql_greeting_offers_tls_only_when_it_is_whole_and_says_so)
{
    for (int round = 0; round < 300; round++) {
        uint16_t capabilities = (uint16_t)random_bits();
        tb_buf packet = test_buf();
        tb_buf_printf(&packet, "....\x0a%s%c1234abcdefgh%c%c%c", random_text(TB_WORDS("8.4", "-MariaDB"), 3).data, 0, 0,
                      capabilities & 0xff, capabilities >> 8);
        size_t needed = packet.len;
        tb_buf_add(&packet, random_bytes(60));
        for (size_t end = 5; end <= packet.len; end++) {
            memcpy(packet.data, (char[]){(char)(end - 4), 0, 0, 0}, 4);
            bool offers = end >= needed && capabilities & 0x0800;
            assert_int_equal(tb_mysql_read_greeting((tb_str){packet.data, end - 1}), TB_MYSQL_GREETING_INCOMPLETE);
            assert_int_equal(tb_mysql_read_greeting(tb_buf_str(&packet)),
                             offers ? TB_MYSQL_GREETING_OFFERS_TLS : TB_MYSQL_GREETING_LACKS_TLS);
        }
    }
}

TEST(a_host_is_read_with_or_without_its_port)
{
    static const struct {
        const char *text, *name; /* no name: refused */
        int port;
    } cases[] = {
        {"db", "db", 7},       {"db:9", "db", 9},    {"10.0.0.1:9", "10.0.0.1", 9},
        {"::1", "::1", 7},     {"[::1]", "::1", 7},  {"[::1]:9", "::1", 9},
        {"", NULL, 0},         {":9", NULL, 0},      {"db:0", NULL, 0},
        {"db:65536", NULL, 0}, {"db:x", NULL, 0},    {"[::1", NULL, 0},
        {"[::1]9", NULL, 0},   {"/run/db", NULL, 0}, {"me@db", NULL, 0},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_host host = {0};
        bool is_read = tb_host_parse(&test_arena, tb_str_of(cases[i].text), 7, &host);
        CHECK(is_read == (cases[i].name != NULL) && host.port == cases[i].port &&
                  tb_str_is(tb_str_of(host.name), cases[i].name),
              "%s", cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(hosts_are_tried_in_order_and_a_silent_one_goes_last),
        RUN(a_relay_admits_one_socket_and_carries_its_bytes_both_ways),
        RUN(a_host_is_read_with_or_without_its_port),
        RUN(pauses_double_up_to_the_longest),
        RUN(a_mysql_greeting_offers_tls_only_when_it_is_whole_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
