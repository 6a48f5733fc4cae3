/* Built twice: for Linux's own path, and as os_generic_test for the path that macOS takes. */
#include "os/clock.h"
#include "os/file.h"
#include "os/library.h"
#include "os/process.h"
#include "os/random.h"
#include "os/socket.h"
#include "os/terminal.h"
#include "os/thread.h"
#include "os/wakeup.h"
#include "os/watch.h"
#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MOMENT (5 * TB_MILLISECOND)
enum { LONG_WAIT_MS = 30000 };

static bool becomes(int fd, short event, int milliseconds)
{
    return tb_poll(&(struct pollfd){.fd = fd, .events = event}, 1, milliseconds) == 1;
}

TEST(the_calendar_agrees_with_the_c_library)
{
#undef gmtime_r
    for (int round = 0; round < 20000; round++) {
        time_t moment = (int64_t)random_bits() >> (round % 2 ? 24 : 31);
        struct tm ours, theirs;
        assert_true(tb_gmtime_r(&moment, &ours) && gmtime_r(&moment, &theirs));
        assert_memory_equal(&ours, &theirs, offsetof(struct tm, tm_isdst));
        assert_int_equal(tb_timegm(&ours), moment);
    }
    struct tm overflowing = {.tm_year = 123, .tm_mon = 13, .tm_mday = 30}; /* February 30, 2024 */
    assert_int_equal(tb_timegm(&overflowing), 1709251200);
    assert_true(overflowing.tm_mon == 2 && overflowing.tm_mday == 1);
    assert_null(tb_gmtime_r(&(time_t){INT64_MAX}, &overflowing));
}

TEST(the_zone_has_its_summer)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    assert_false(tb_local_zone_is_utc());
    assert_int_equal(tb_local_offset(1704067200), 3600);
    assert_int_equal(tb_local_offset(1719792000), 7200);
    setenv("TZ", "UTC", 1);
    assert_true(tb_local_zone_is_utc());
}

TEST(small_functions_have_their_usual_meaning)
{
    char text[] = "a.b.c";
    assert_ptr_equal(memrchr(text, '.', 5), text + 3);
    assert_null(memrchr(text, '.', 1));
    assert_ptr_equal(mempcpy(text, "xy", 2), text + 2);
    explicit_bzero(text + 2, 2);
    assert_memory_equal(text, "xy\0\0c", 5);
    assert_memory_equal(&(uint32_t){htobe32(0x01020304)}, "\1\2\3\4", 4);
    assert_string_equal(tb_errno_text(ENOENT), "No such file or directory");
}

static void *post_twice(void *semaphore)
{
    tb_thread_defer_to_waker();
    tb_semaphore_post(semaphore);
    tb_pause(MOMENT);
    tb_semaphore_post(semaphore);
    return NULL;
}

TEST(a_wait_ends_at_its_event_or_else_not_before_its_deadline)
{
    tb_semaphore semaphore;
    tb_semaphore_init(&semaphore);
    int64_t deadline = tb_now() + MOMENT;
    assert_false(tb_semaphore_wait_until(&semaphore, deadline));
    assert_true(tb_now() >= deadline);
    assert_true(tb_thread_start(post_twice, &semaphore));
    tb_semaphore_wait(&semaphore);
    assert_true(tb_semaphore_wait_until(&semaphore, INT64_MAX));
    assert_false(tb_semaphore_wait_until(&semaphore, 0));
    tb_semaphore_destroy(&semaphore);

    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    assert_true(tb_mutex_lock_until(&mutex, 0));
    deadline = tb_now() + MOMENT;
    assert_false(tb_mutex_lock_until(&mutex, deadline));
    assert_true(tb_now() >= deadline);

    tb_cond cond;
    tb_cond_init(&cond);
    deadline = tb_now() + MOMENT;
    int wakings = 0;
    while (tb_cond_wait_until(&cond, &mutex, deadline))
        wakings++;
    assert_true(tb_now() >= deadline && wakings < 10); /* on the wrong clock it would spin */
    tb_cond_destroy(&cond);
    pthread_mutex_unlock(&mutex);
}

TEST(a_bell_rings_until_it_is_cleared)
{
    tb_wakeup wakeup;
    assert_true(tb_wakeup_open(&wakeup));
    assert_false(becomes(wakeup.read_end, POLLIN, 0));
    for (int i = 0; i < 5000; i++) /* more than a socket holds */
        tb_wakeup_signal(wakeup);
    assert_true(becomes(wakeup.read_end, POLLIN, 0));
    tb_wakeup_clear(wakeup);
    assert_false(becomes(wakeup.read_end, POLLIN, 0));
    tb_wakeup_close(wakeup);
}

static void connect_over_loopback(int *client, int *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}, peer;
    int listener = tb_socket_open(AF_INET), rival = tb_socket_open(AF_INET);
    assert_true(tb_socket_listen(listener, (struct sockaddr *)&address, sizeof address, 1));
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    assert_true(!tb_socket_listen(rival, (struct sockaddr *)&address, sizeof address, 1) && errno == EADDRINUSE);
    assert_true(tb_socket_accept(listener, NULL, 0) < 0 && errno == EAGAIN);

    *client = tb_socket_open(AF_INET);
    int started = tb_socket_connect(*client, (struct sockaddr *)&address, sizeof address);
    assert_true(started == 0 || started == EINPROGRESS);
    assert_true(becomes(*client, POLLOUT, LONG_WAIT_MS) && becomes(listener, POLLIN, LONG_WAIT_MS));
    assert_int_equal(tb_socket_connect_result(*client), 0);
    *server = tb_socket_accept(listener, (struct sockaddr *)&peer, sizeof peer);
    assert_int_equal(peer.sin_addr.s_addr, address.sin_addr.s_addr);
    tb_socket_close(listener);
    tb_socket_close(rival);
}

TEST(a_socket_carries_bytes_pieces_and_files)
{
    int client, server, file = tb_file_open_temporary();
    connect_over_loopback(&client, &server);
    char got[16] = "";
    assert_true(tb_socket_receive(server, got, 1) < 0 && errno == EAGAIN);
    assert_true(fcntl(server, F_GETFD) & FD_CLOEXEC);
    assert_true(tb_socket_is_quiet(server) && !tb_socket_peer_hung_up(server));

    assert_int_equal(tb_file_write(file, "..ef..", 6), 6);
    assert_int_equal(tb_socket_send(client, "a", 1), 1);
    assert_int_equal(tb_socket_send_pieces(client, (struct iovec[]){{"b", 1}, {"cd", 2}}, 2, true), 3);
    assert_int_equal(tb_socket_send_file(client, file, 2, 2), 2);
    assert_true(becomes(server, POLLIN, LONG_WAIT_MS) && !tb_socket_peer_hung_up(server));

    tb_socket_end_output(client);
    while (!tb_socket_peer_hung_up(server)) /* with the bytes still unread */
        tb_pause(MOMENT);
    assert_true(tb_socket_set_blocking(server, true));
    for (ssize_t moved = 1, at = 0; moved > 0; at += moved)
        moved = tb_socket_receive(server, got + at, sizeof got - 1 - (size_t)at);
    assert_string_equal(got, "abcdef");
    assert_true(tb_socket_peer_hung_up(server));
    assert_true(tb_socket_send(client, "x", 1) < 0 && errno == EPIPE);
    tb_socket_close(client);
    tb_socket_close(server);
    close(file);
}

TEST(a_socket_takes_options_and_can_be_severed_through_a_duplicate)
{
    int client, server, idle = 0;
    connect_over_loopback(&client, &server);
    tb_socket_keep_alive(client, 77, 5, 3);
    tb_socket_limit_unacknowledged(client, 9000);
    getsockopt(client, IPPROTO_TCP, TCP_KEEPIDLE, &idle, &(socklen_t){sizeof idle});
    assert_int_equal(idle, 77);
    int duplicate = tb_socket_duplicate(client);
    tb_socket_sever(duplicate);
    assert_false(tb_socket_is_quiet(client));
    tb_socket_close(duplicate);
    tb_socket_close(client);
    tb_socket_close(server);
}

TEST(a_unix_socket_knows_its_peer)
{
    int ends[2];
    char own[256], peer[256];
    assert_true(tb_socket_pair(ends) && tb_user_name(own, sizeof own));
    assert_true(tb_socket_peer_user(ends[0], peer, sizeof peer));
    assert_string_equal(peer, own);
    assert_false(tb_user_name(own, 1));
    tb_socket_close(ends[0]);
    tb_socket_close(ends[1]);
}

TEST(files_are_replaced_stamped_and_watched)
{
    char folder[] = "/tmp/toolbox-os-XXXXXX", path[TB_PATH_SIZE], resolved[TB_PATH_SIZE], got[8] = "";
    assert_true(mkdtemp(folder) && tb_folder_make(folder));
    setenv("HOME", folder, 1);
    assert_true(tb_user_settings_path("a.yaml", "unused", path) && tb_path_is_absolute(path));
    assert_string_equal(tb_path_last_name(path), "a.yaml");

    tb_file_stamp before, after;
    struct stat status;
    assert_true(tb_file_replace(path, "one", 3, 0640) && tb_file_stamp_of(path, &before) && stat(path, &status) == 0);
    assert_true(tb_file_mode_allows(&status, 070) && !tb_file_mode_allows(&status, 007));
    assert_false(tb_file_stamp_of(folder, &after));

    tb_watch watch;
    assert_true(tb_watch_open(&watch) && tb_watch_start(&watch));
    bool gives_notices = tb_watch_add(&watch, path, false);
#ifdef TB_OS_LINUX
    assert_true(gives_notices);
#endif
    assert_true(tb_file_replace(path, "two", 3, 0600) && tb_file_stamp_of(path, &after));
    assert_memory_not_equal(&before, &after, sizeof before);
    if (!gives_notices)
        tb_watch_interrupt(&watch);
    tb_watch_wait(&watch, -1);
    tb_watch_clear(&watch);
    tb_watch_close(&watch);

    int log = tb_file_open_log(path);
    assert_int_equal(tb_file_write(log, "!", 1), 1);
    assert_true(tb_path_resolve(path, resolved));
    int file = tb_file_open_resolved(resolved), duplicate = tb_file_duplicate(file);
    assert_int_equal(tb_file_read(duplicate, got, sizeof got), 4);
    assert_int_equal(tb_file_read_at(file, got, 1, 3), 1);
    assert_string_equal(got, "!wo!");
    close(log);
    close(file);
    close(duplicate);
    assert_true(unlink(path) == 0 && rmdir(folder) == 0); /* no draft is left */
}

TEST(a_resolved_path_does_not_follow_a_later_link)
{
    char top[] = "/tmp/toolbox-os-XXXXXX", resolved[TB_PATH_SIZE];
    assert_non_null(mkdtemp(top));
    const char *inner = tb_format(&test_arena, "%s/inner", top).data;
    const char *moved = tb_format(&test_arena, "%s/moved", top).data;
    const char *path = tb_format(&test_arena, "%s/file", inner).data;
    assert_true(tb_folder_make(inner) && tb_file_replace(path, "one", 3, 0600) && tb_path_resolve(path, resolved));
    assert_true(rename(inner, moved) == 0 && symlink(moved, inner) == 0);

    tb_file_draft draft;
    assert_int_equal(tb_file_open_resolved(resolved), -1);
    assert_false(tb_file_draft_open(&draft, resolved));
    assert_true(unlink(path) == 0 && unlink(inner) == 0 && rmdir(moved) == 0 && rmdir(top) == 0);
}

TEST(a_closed_output_is_noticed_without_a_write)
{
    int ends[2], output = dup(STDOUT_FILENO), input = dup(STDIN_FILENO);
    fflush(stdout);
    assert_int_equal(pipe(ends), 0);
    dup2(ends[0], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    bool had_input = tb_terminal_await_input(1), was_closed = tb_output_is_closed();
    tb_file_write(STDOUT_FILENO, "y", 1);
    bool has_input = tb_terminal_await_input(LONG_WAIT_MS), is_terminal = tb_is_terminal(STDIN_FILENO);
    dup2(input, STDIN_FILENO);
    close(ends[0]);
    bool is_closed = tb_output_is_closed();
    dup2(output, STDOUT_FILENO);
    assert_true(!had_input && has_input && !is_terminal);
    assert_true(!was_closed && is_closed);
    close(ends[1]);
    close(output);
    close(input);
}

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
    caught = number;
}

TEST(the_process_knows_its_system)
{
    tb_process_on_stop_signal(catch_signal);
    raise(TB_SIGNAL_TERMINATE);
    tb_process_on_stop_signal(NULL);
    assert_int_equal(caught, TB_SIGNAL_TERMINATE);

    char bytes[300] = {0};
    tb_random_bytes(bytes, sizeof bytes);
    assert_memory_not_equal(bytes + 280, (char[20]){0}, 20);
    assert_true(tb_terminal_columns('a') == 1 && tb_terminal_columns(0x6f22) == 2 && tb_terminal_columns(0x301) == 0);

    void *library = tb_library_open("libm.so.6");
    assert_true(library && tb_library_symbol(library, "cos"));
    assert_null(tb_library_open("libtoolbox-absent.so"));
    assert_non_null(strstr(tb_library_error(), "libtoolbox-absent.so"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(the_calendar_agrees_with_the_c_library),
        RUN(the_zone_has_its_summer),
        RUN(small_functions_have_their_usual_meaning),
        RUN(a_wait_ends_at_its_event_or_else_not_before_its_deadline),
        RUN(a_bell_rings_until_it_is_cleared),
        RUN(a_socket_carries_bytes_pieces_and_files),
        RUN(a_socket_takes_options_and_can_be_severed_through_a_duplicate),
        RUN(a_unix_socket_knows_its_peer),
        RUN(files_are_replaced_stamped_and_watched),
        RUN(a_resolved_path_does_not_follow_a_later_link),
        RUN(a_closed_output_is_noticed_without_a_write),
        RUN(the_process_knows_its_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
