#include "drivers/mssql/session.h"

#include "base/system.h"
#include "drivers/mssql/sign_in.h"

enum { MAX_INFO_SEVERITY = 10, FATAL_SEVERITY = 20, HAND_OVER_SECONDS = 10 };

/* The library's callbacks */

static tb_mssql_session *session_of(DBPROCESS *process)
{
    return process ? (tb_mssql_session *)(void *)dbgetuserdata(process) : NULL;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the library's signature
static int on_server_message(DBPROCESS *process, DBINT number, int state, int severity, char *text, char *server,
                             char *routine, int line)
{
    (void)state;
    (void)server;
    (void)line;
    tb_mssql_session *self = session_of(process);
    if (!self || !self->messages || severity <= MAX_INFO_SEVERITY)
        return 0;
    tb_mssql_messages *messages = self->messages;
    if (!messages->errors++) {
        messages->number = number;
        messages->severity = severity;
    }
    messages->is_from_routine |= routine && *routine;
    messages->library_failed |= severity >= FATAL_SEVERITY;
    tb_buf_printf(&messages->text, "%s%s", messages->text.len ? " " : "mssql: ", text ? text : "");
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the library's signature
static int on_library_error(DBPROCESS *process, int severity, int number, int system_number, char *text,
                            char *system_text)
{
    (void)severity;
    (void)system_number;
    (void)system_text;
    tb_mssql_session *self = session_of(process);
    if (!self || !self->messages || number == SYBESMSG || self->messages->library_failed)
        return INT_CANCEL;
    self->messages->library_failed = true;
    bool is_lost = number == SYBESEOF || number == SYBEREAD || number == SYBEWRIT || number == SYBEDDNE;
    if (!self->messages->errors)
        tb_buf_printf(&self->messages->text, "%s", is_lost ? "the connection to the server was lost" : text);
    return INT_CANCEL;
}

/* Asked once a second while the library waits. */
static int is_overdue(void *process)
{
    return tb_deadline_passed(session_of(process)->deadline);
}

static int give_up(void *process)
{
    (void)process;
    return INT_CANCEL;
}

static void start_library(void)
{
    dbinit();
    dberrhandle(on_library_error);
    dbmsghandle(on_server_message);
    dbsetlogintime(HAND_OVER_SECONDS);
}

/* The hand-over. dbopen blocks, so another thread plays the server's part in it. */

typedef struct {
    tb_relay *relay;
    const char *user;
    tb_str welcome;
    tb_stop stop;
    tb_semaphore ended;
} hand_over;

static bool greet_library(void *context, tb_link *local, tb_deadline deadline, tb_error *err)
{
    const hand_over *self = context;
    tb_str message;
    if (!tb_tds_receive(local, &message, deadline, err) ||
        !tb_tds_send(local, TB_TDS_REPLY, tb_tds_prelogin(err->arena, TB_TDS_UNENCRYPTED), deadline, err) ||
        !tb_tds_receive(local, &message, deadline, err))
        return false;
    if (!tb_tds_login_is_of(err->arena, message, self->user)) /* some other process has found the port */
        return false;
    return tb_tds_send(local, TB_TDS_REPLY, self->welcome, deadline, err);
}

static void *await_library(void *context)
{
    hand_over *self = context;
    tb_arena arena = {0};
    tb_deadline deadline = tb_deadline_within((tb_deadline){.stop = &self->stop}, HAND_OVER_SECONDS * TB_SECOND);
    tb_relay_admit_by_greeting(self->relay, greet_library, self, deadline, &(tb_error){.arena = &arena});
    tb_arena_release(&arena);
    tb_semaphore_post(&self->ended);
    return NULL;
}

static DBPROCESS *open_process(tb_arena *arena, const hand_over *meeting)
{
    LOGINREC *login = tb_must(dblogin());
    DBSETLUSER(login, meeting->user);
    DBSETLCHARSET(login, "UTF-8");
    DBSETLVERSION(login, DBVERSION_74);
    DBPROCESS *process = tdsdbopen(login, tb_format(arena, TB_RELAY_HOST ":%d", tb_relay_port(meeting->relay)).data, 1);
    dbloginfree(login);
    return process;
}

static bool hand_to_library(tb_mssql_session *self, tb_str welcome, tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    hand_over meeting = {.relay = self->relay, .user = tb_random_uuid(err->arena), .welcome = welcome};
    tb_semaphore_init(&meeting.ended);
    bool has_thread = tb_thread_start(await_library, &meeting);
    if (has_thread) {
        self->process = open_process(err->arena, &meeting);
        if (!self->process)
            meeting.stop.reason = TB_CANCELLED;
        tb_semaphore_wait(&meeting.ended);
    }
    tb_semaphore_destroy(&meeting.ended);
    if (!has_thread)
        return tb_fail(err, TB_ERR_TOOL, "unable to start a thread");
    if (!self->process)
        return tb_fail(err, TB_ERR_TOOL,
                       "FreeTDS did not take the connection over; it cannot if TDSHOST is set, or if the global "
                       "section of freetds.conf requires encryption");
    self->socket = tb_socket_duplicate(dbiordesc(self->process));
    dbsetuserdata(self->process, (BYTE *)self);
    dbsetinterrupt(self->process, is_overdue, give_up);
    return true;
}

tb_mssql_session *tb_mssql_session_open(tb_source *source, tb_deadline deadline, tb_error *err)
{
    tb_str welcome;
    tb_link *link = tb_mssql_sign_in(source->config, err->arena, deadline, &welcome, err);
    tb_relay *relay = link ? tb_relay_open(link, err) : NULL;
    if (!relay)
        return NULL;
    tb_mssql_session *self = tb_alloc_owner(sizeof *self);
    self->source = source;
    self->link = link;
    self->relay = relay;
    self->socket = -1;
    self->deadline = deadline;
    pthread_mutex_init(&self->sending, NULL);
    if (hand_to_library(self, welcome, err))
        return self;
    tb_mssql_session_close(self);
    return NULL;
}

bool tb_mssql_session_is_usable(void *session)
{
    tb_mssql_session *self = session;
    return !self->is_broken && !DBDEAD(self->process) && tb_socket_is_quiet(self->socket);
}

/* The library knows nothing of this, and would take a late acknowledgement for the next answer. */
void tb_mssql_session_cancel(void *session)
{
    tb_mssql_session *self = session;
    self->is_broken = true;
    if (pthread_mutex_trylock(&self->sending) != 0)
        return;
    if (self->socket >= 0 && !self->is_cancelled) {
        tb_arena arena = {0};
        tb_str attention = tb_tds_packets(&arena, TB_TDS_ATTENTION, TB_STR(""));
        tb_socket_send(self->socket, attention.data, attention.len);
        tb_arena_release(&arena);
    }
    self->is_cancelled = true;
    pthread_mutex_unlock(&self->sending);
}

void tb_mssql_session_sever(void *session)
{
    tb_link_sever(((tb_mssql_session *)session)->link);
}

void tb_mssql_session_close(void *session)
{
    tb_mssql_session *self = session;
    tb_socket_close(self->socket);
    if (self->process)
        dbclose(self->process);
    tb_relay_close(self->relay);
    pthread_mutex_destroy(&self->sending);
    tb_arena_release(&self->base.arena);
}
