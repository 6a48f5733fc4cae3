/* The deadlines, made short. The test's own thread turns the loop and plays the client. */
#include "base/clock.h"
#include "net/http_server.h"
#include "support.h"

#include <arpa/inet.h>
#include <event2/event.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { LARGE_REPLY = 32 << 20 }; /* more than the kernel's buffers hold */
#define SHORT_TIME (200 * TB_MILLISECOND)

typedef struct {
    tb_arena arena;
    struct event_base *loop;
    tb_http_server *server;
    tb_http_exchange *held;
    int hang_ups;
} fixture;

static void on_hang_up(void *context)
{
    fixture *f = context;
    f->hang_ups++;
    tb_http_exchange_end_stream(f->held);
    f->held = NULL;
}

static void handle(void *context, tb_http_exchange *exchange)
{
    fixture *f = context;
    if (tb_str_is(exchange->request.path, "/large")) {
        tb_payload body = {.head = {tb_alloc(&exchange->arena, LARGE_REPLY), LARGE_REPLY}};
        tb_http_exchange_reply(exchange, 200, "text/plain", &body);
        return;
    }
    f->held = exchange;
    exchange->hang_up = on_hang_up;
    exchange->context = f;
    if (tb_str_is(exchange->request.path, "/stream"))
        tb_http_exchange_start_stream(exchange);
}

static int start(void **state)
{
    fixture *f = *state = tb_alloc_owner(sizeof *f);
    tb_http_server_options options = {
        .address = "127.0.0.1", .request_time = SHORT_TIME, .idle_time = SHORT_TIME, .handle = handle, .context = f};
    options.budget = (tb_budget){.basic_limit = 1 << 20, .large_limit = 1 << 20};
    f->loop = event_base_new();
    f->server = tb_http_server_start(f->loop, &options, &(tb_error){.arena = &f->arena});
    return !f->server;
}

static int stop(void **state)
{
    fixture *f = *state;
    tb_http_server_free(f->server);
    event_base_free(f->loop);
    tb_arena_release(&f->arena);
    return 0;
}

static int connect_and_send(fixture *f, const char *text)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)tb_http_server_port(f->server)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    event_base_loop(f->loop, EVLOOP_ONCE);
    return fd;
}

/* Turns the loop until the server closes the socket, and returns the start of what it had sent. */
static tb_str await_close(fixture *f, int fd)
{
    char *text = tb_alloc(&f->arena, 1024);
    size_t len = 0;
    for (ssize_t got; (got = recv(fd, text + len, 1023 - len, MSG_DONTWAIT)) != 0;) {
        if (got > 0) {
            len += (size_t)got;
            continue;
        }
        event_base_loop(f->loop, EVLOOP_NONBLOCK); /* the close may be on its way, with no event left to wait for */
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 10);
    }
    close(fd);
    return (tb_str){text, len};
}

static void test_an_idle_connection_is_closed_in_silence(void **state)
{
    assert_int_equal(await_close(*state, connect_and_send(*state, "")).len, 0);
}

static void test_an_unfinished_request_gets_408(void **state)
{
    assert_true(tb_str_starts(await_close(*state, connect_and_send(*state, "GET / HTTP/1.1\r\nHo")), "HTTP/1.1 408"));
}

static void test_a_client_that_reads_nothing_is_closed(void **state)
{
    fixture *f = *state;
    int fd = connect_and_send(f, "GET /large HTTP/1.1\r\nHost: h\r\n\r\n");
    assert_true(tb_http_server_is_busy(f->server));
    while (tb_http_server_is_busy(f->server))
        event_base_loop(f->loop, EVLOOP_ONCE);
    size_t total = 0;
    char piece[1 << 16];
    for (ssize_t got; (got = read(fd, piece, sizeof piece)) > 0;)
        total += (size_t)got;
    assert_in_range(total, 1, LARGE_REPLY - 1);
    close(fd);
}

static void assert_outlasts_an_idle_connection(fixture *f, const char *request)
{
    int fd = connect_and_send(f, request);
    await_close(f, connect_and_send(f, ""));
    assert_non_null(f->held);
    close(fd);
    while (f->held)
        event_base_loop(f->loop, EVLOOP_ONCE);
    assert_int_equal(f->hang_ups, 1);
}

static void test_a_call_has_no_deadline(void **state)
{
    assert_outlasts_an_idle_connection(*state, "GET /call HTTP/1.1\r\nHost: h\r\n\r\n");
}

static void test_a_stream_has_no_deadline(void **state)
{
    assert_outlasts_an_idle_connection(*state, "GET /stream HTTP/1.1\r\nHost: h\r\n\r\n");
}

static void test_a_quiet_stream_gets_a_comment(void **state)
{
    fixture *f = *state;
    int fd = connect_and_send(f, "GET /stream HTTP/1.1\r\nHost: h\r\n\r\n");
    char text[1024] = "";
    while (!strstr(text, "\r\n\r\n:\n\n")) {
        event_base_loop(f->loop, EVLOOP_ONCE);
        recv(fd, text, sizeof text - 1, MSG_DONTWAIT | MSG_PEEK);
    }
    close(fd);
}

static void test_a_stream_that_falls_far_behind_is_hung_up_on(void **state)
{
    fixture *f = *state;
    int fd = connect_and_send(f, "GET /stream HTTP/1.1\r\nHost: h\r\n\r\n");
    while (!f->held)
        event_base_loop(f->loop, EVLOOP_ONCE);
    tb_payload megabyte = {.head = {tb_alloc(&f->arena, 1 << 20), 1 << 20}};
    for (int i = 0; i < 64; i++)
        tb_http_exchange_send_event(f->held, "message", &megabyte);
    assert_int_equal(f->hang_ups, 0); /* never from within a send */
    event_base_loop(f->loop, EVLOOP_NONBLOCK);
    assert_int_equal(f->hang_ups, 1);
    close(fd);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_an_idle_connection_is_closed_in_silence, start, stop),
        cmocka_unit_test_setup_teardown(test_an_unfinished_request_gets_408, start, stop),
        cmocka_unit_test_setup_teardown(test_a_client_that_reads_nothing_is_closed, start, stop),
        cmocka_unit_test_setup_teardown(test_a_call_has_no_deadline, start, stop),
        cmocka_unit_test_setup_teardown(test_a_stream_has_no_deadline, start, stop),
        cmocka_unit_test_setup_teardown(test_a_quiet_stream_gets_a_comment, start, stop),
        cmocka_unit_test_setup_teardown(test_a_stream_that_falls_far_behind_is_hung_up_on, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
