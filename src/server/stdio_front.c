/* MCP over standard input and output. Either may be a file, which the event loop cannot wait on, so a thread reads
 * and a thread writes. The reader pauses while too much is unanswered or unwritten. Requests that
 * wait for the client, such as a write with its question open, are counted apart, since only more input ends them. */
#include "base/json_size.h"
#include "base/list.h"
#include "base/system.h"
#include "observability/telemetry.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/terminal.h"
#include "server/core.h"

#include <event2/event.h>
#include <pthread.h>

enum {
    CHUNK_SIZE = 64 << 10,
    MAX_LINES = TB_MAX_WAITING_JOBS, /* so that a file of calls never overflows a source's queue */
    MAX_WEIGHT = 32 << 20,
    MAX_AWAITING = 2048,
    MAX_AWAITING_WEIGHT = 160 << 20,
    WORTH_A_FILE = 32 << 10,
    WORTH_GIVING_BACK = 16 << 20,
    OUTPUT_CHECK_MICROSECONDS = 100000,
};

/* A line of input and then its answer, or a message of the server's own. One thread has it at a time:
 *
 *   reader --> event loop [<--> a worker] --> writer --> event loop, which releases it
 *
 * It is counted in `lines` and `weight` all the way, except while it waits for the client. */
typedef struct line {
    tb_arena arena;
    struct stdio_front *front;
    tb_loop_message loop_message;
    tb_buf text;
    tb_mcp_request request;
    tb_payload output;
    bool is_output; /* it has been queued for the writer */
    size_t weight;  /* its text and tree, and its output */
    tb_spool file;  /* the output of another line, which was moved out of memory */
    TAILQ_ENTRY(line) link;
} line;

typedef struct stdio_front {
    tb_front front;
    tb_server *server;

    /* The event loop's. Each thread posts its own one of the two messages, once. */
    tb_mcp_session *session; /* NULL once aborted */
    int64_t opened;
    struct event *output_check;
    size_t open_lines;                /* those that the loop has seen and not released */
    size_t awaiting, awaiting_weight; /* of the lines that wait for the client */
    size_t unwritten_bytes;           /* the memory of the lines in `unwritten` */
    size_t released_bytes;            /* since memory was last given back */
    bool input_ended, output_closed;
    tb_loop_message end_of_input, end_of_output;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_room, has_output;
    size_t lines, weight; /* what the reader pauses for */
    TAILQ_HEAD(, line) unwritten;
} stdio_front;

typedef struct {
    int fd;
    char bytes[CHUNK_SIZE];
    size_t len;
} output_buffer;

static bool flush(output_buffer *buffer)
{
    tb_str held = {buffer->bytes, buffer->len};
    buffer->len = 0;
    return tb_write_all(buffer->fd, held);
}

static bool write_piece(void *context, tb_str piece)
{
    output_buffer *buffer = context;
    if (piece.len > CHUNK_SIZE - buffer->len) {
        if (!flush(buffer))
            return false;
        return tb_write_all(buffer->fd, piece);
    }
    if (piece.len)
        memcpy(buffer->bytes + buffer->len, piece.data, piece.len);
    buffer->len += piece.len;
    return true;
}

static bool write_payload(output_buffer *buffer, const tb_payload *output)
{
    if (!write_piece(buffer, output->head) || !write_piece(buffer, output->middle))
        return false;
    if (output->spool && !tb_spool_read(output->spool, write_piece, buffer))
        return false;
    return write_piece(buffer, output->tail);
}

static line *new_line(stdio_front *front)
{
    line *l = tb_alloc_owner(sizeof *l);
    l->front = front;
    return l;
}

static void post(line *l, void (*deliver)(tb_loop_message *))
{
    l->loop_message.deliver = deliver;
    tb_mailbox_post(&l->front->server->mailbox, &l->loop_message);
}

static void stop_if_done(stdio_front *front)
{
    if (front->open_lines)
        return;
    if (front->released_bytes >= WORTH_GIVING_BACK) {
        tb_memory_give_back();
        front->released_bytes = 0;
    }
    if (front->session)
        event_del(front->output_check);
    if (front->input_ended)
        tb_server_stop(front->server);
}

static void open_line(stdio_front *front)
{
    front->server->unfinished++;
    front->open_lines++;
    if (front->open_lines == 1 && front->session)
        event_add(front->output_check, &(struct timeval){.tv_usec = OUTPUT_CHECK_MICROSECONDS});
}

static void count_line(const line *l)
{
    stdio_front *front = l->front;
    pthread_mutex_lock(&front->lock);
    front->lines++;
    front->weight += l->weight;
    pthread_mutex_unlock(&front->lock);
}

static void uncount_line(const line *l)
{
    stdio_front *front = l->front;
    pthread_mutex_lock(&front->lock);
    front->lines--;
    front->weight -= l->weight;
    pthread_cond_signal(&front->has_room);
    pthread_mutex_unlock(&front->lock);
}

static void release_line(tb_loop_message *loop_message)
{
    line *l = TB_OWNER_OF(loop_message, line, loop_message);
    stdio_front *front = l->front;
    uncount_line(l);
    front->unwritten_bytes -= l->is_output ? l->arena.size : 0;
    front->released_bytes += l->arena.size;
    tb_arena_release(&l->arena);
    front->server->unfinished--;
    front->open_lines--;
    stop_if_done(front);
}

static void queue_output(line *l, tb_payload output, bool is_new)
{
    stdio_front *front = l->front;
    size_t weight = tb_payload_size(&output);
    l->output = output;
    l->is_output = true;
    front->unwritten_bytes += l->arena.size;
    l->weight += weight;
    pthread_mutex_lock(&front->lock);
    front->lines += is_new;
    front->weight += weight;
    TAILQ_INSERT_TAIL(&front->unwritten, l, link);
    pthread_cond_signal(&front->has_output);
    pthread_mutex_unlock(&front->lock);
}

static bool write_to_file(line *l, const tb_payload *output)
{
    int fd = tb_file_open_temporary();
    if (fd < 0)
        return false;
    tb_spool_adopt(&l->file, &l->arena, fd, tb_payload_size(output));
    output_buffer buffer = {.fd = fd};
    return write_payload(&buffer, output) && flush(&buffer);
}

/* Calls that were let in together go on to end while the client does not read, and their results would add up. True
 * if a line with a file stands in the queue for this one. */
static bool queue_as_file(const line *l, const tb_payload *output)
{
    stdio_front *front = l->front;
    if (l->arena.size < WORTH_A_FILE || front->unwritten_bytes < MAX_WEIGHT)
        return false;
    line *stand_in = new_line(front);
    if (!write_to_file(stand_in, output)) {
        tb_arena_release(&stand_in->arena);
        return false;
    }
    open_line(front);
    queue_output(stand_in, (tb_payload){.spool = &stand_in->file}, true);
    return true;
}

static void send_message(void *front, tb_str message)
{
    line *l = new_line(front);
    open_line(front);
    queue_output(l, (tb_payload){.head = tb_str_copy(&l->arena, message)}, true);
}

static void emit(tb_mcp_request *request, tb_str message)
{
    send_message(TB_OWNER_OF(request, line, request)->front, message);
}

static void answer(tb_mcp_request *request, const tb_mcp_reply *reply)
{
    line *l = TB_OWNER_OF(request, line, request);
    if (reply->status == 202) {
        release_line(&l->loop_message);
        return;
    }
    if (queue_as_file(l, &reply->body))
        release_line(&l->loop_message);
    else
        queue_output(l, reply->body, false);
}

static bool set_awaits_client(tb_mcp_request *request, bool awaits)
{
    line *l = TB_OWNER_OF(request, line, request);
    stdio_front *front = l->front;
    if (!awaits) {
        front->awaiting--;
        front->awaiting_weight -= l->weight;
        count_line(l);
        return true;
    }
    tb_buf_clear(&l->text, 0); /* it is parsed, and the wait may be long */
    size_t weight = l->arena.size;
    if (front->awaiting && (front->awaiting == MAX_AWAITING || front->awaiting_weight + weight > MAX_AWAITING_WEIGHT))
        return false;
    uncount_line(l);
    l->weight = weight;
    front->awaiting++;
    front->awaiting_weight += weight;
    return true;
}

static void resume(tb_loop_message *loop_message)
{
    tb_mcp_resume(&TB_OWNER_OF(loop_message, line, loop_message)->request);
}

static void wake(tb_mcp_request *request)
{
    post(TB_OWNER_OF(request, line, request), resume);
}

static void handle_line(tb_loop_message *loop_message)
{
    line *l = TB_OWNER_OF(loop_message, line, loop_message);
    stdio_front *front = l->front;
    open_line(front);
    if (front->server->stopping) {
        release_line(loop_message);
        return;
    }
    tb_str text = tb_buf_str(&l->text);
    text.len -= tb_str_ends(text, "\r");
    bool too_big = l->text.overflowed || text.len > front->server->max_request_bytes;
    l->request = (tb_mcp_request){.arena = &l->arena,
                                  .transport = TB_MCP_STDIO,
                                  .body = too_big ? TB_STR("") : text,
                                  .body_too_big = too_big,
                                  .session = front->session,
                                  .answer = answer,
                                  .wake = wake,
                                  .emit = emit,
                                  .set_awaits_client = set_awaits_client};
    tb_mcp_handle(front->server->mcp, &l->request);
}

static void on_end_of_input(tb_loop_message *loop_message)
{
    stdio_front *front = TB_OWNER_OF(loop_message, stdio_front, end_of_input);
    front->input_ended = true;
    if (front->session)
        tb_mcp_session_end_waiting(front->session);
    stop_if_done(front);
}

static void on_end_of_output(tb_loop_message *loop_message)
{
    stdio_front *front = TB_OWNER_OF(loop_message, stdio_front, end_of_output);
    front->output_closed = true;
    tb_server_stop(front->server);
}

/* A write would tell too, but a long call writes nothing until it ends. */
static void check_output(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    stdio_front *front = context;
    if (tb_output_is_closed())
        on_end_of_output(&front->end_of_output);
}

static void submit_line(line *l)
{
    stdio_front *front = l->front;
    l->weight = l->text.capacity + (l->text.overflowed ? 0 : tb_json_request_size(tb_buf_str(&l->text)));
    pthread_mutex_lock(&front->lock);
    while (front->lines >= MAX_LINES || front->weight >= MAX_WEIGHT)
        pthread_cond_wait(&front->has_room, &front->lock);
    front->lines++;
    front->weight += l->weight;
    pthread_mutex_unlock(&front->lock);
    post(l, handle_line);
}

static tb_str read_chunk(char *chunk)
{
    ssize_t got = tb_file_read(STDIN_FILENO, chunk, CHUNK_SIZE);
    return got > 0 ? (tb_str){chunk, (size_t)got} : (tb_str){0};
}

static line *start_line(stdio_front *front)
{
    line *l = new_line(front);
    l->text = tb_buf_new(&l->arena, front->server->max_request_bytes + 1); /* and a carriage return */
    return l;
}

static void *read_lines(void *context)
{
    stdio_front *front = context;
    char chunk[CHUNK_SIZE];
    line *l = start_line(front);
    for (tb_str rest = read_chunk(chunk), piece; rest.data; rest = read_chunk(chunk)) {
        while (tb_str_next(&rest, '\n', &piece)) {
            tb_buf_add(&l->text, piece);
            if (rest.data) {
                submit_line(l);
                l = start_line(front);
            }
        }
    }
    tb_arena_release(&l->arena);
    tb_mailbox_post(&front->server->mailbox, &front->end_of_input);
    return NULL;
}

/* Lines that are ready together share a write, so only the last of them flushes. */
static bool write_line(output_buffer *buffer, const tb_payload *output, bool is_last)
{
    if (!write_payload(buffer, output) || !write_piece(buffer, TB_STR("\n")))
        return false;
    if (is_last)
        return flush(buffer);
    return true;
}

static line *await_output(stdio_front *front, bool *is_last)
{
    pthread_mutex_lock(&front->lock);
    while (TAILQ_EMPTY(&front->unwritten))
        pthread_cond_wait(&front->has_output, &front->lock);
    line *l = TAILQ_FIRST(&front->unwritten);
    TAILQ_REMOVE(&front->unwritten, l, link);
    *is_last = TAILQ_EMPTY(&front->unwritten);
    pthread_mutex_unlock(&front->lock);
    return l;
}

/* After a failed write it goes on taking lines, since each has to be released. */
static void *write_lines(void *context)
{
    stdio_front *front = context;
    output_buffer buffer = {.fd = STDOUT_FILENO};
    bool is_open = true;
    for (;;) {
        bool is_last;
        line *l = await_output(front, &is_last);
        if (is_open) {
            is_open = write_line(&buffer, &l->output, is_last);
            if (!is_open)
                tb_mailbox_post(&front->server->mailbox, &front->end_of_output);
        }
        post(l, release_line);
    }
    return NULL;
}

static bool drain(tb_front *base)
{
    stdio_front *front = TB_OWNER_OF(base, stdio_front, front);
    return front->output_closed || !front->open_lines;
}

static void abort_session(tb_front *base)
{
    stdio_front *front = TB_OWNER_OF(base, stdio_front, front);
    tb_mcp_session *session = front->session;
    front->session = NULL;
    event_free(front->output_check);
    tb_mcp_session_close(session);
    tb_telemetry_session_closed(TB_MCP_STDIO, TB_STR(""), front->opened);
}

tb_front *tb_stdio_front_start(tb_server *server, tb_error *err)
{
    /* Static, since the threads stay blocked until the process ends. */
    static stdio_front front = {.front = {drain, abort_session},
                                .end_of_input.deliver = on_end_of_input,
                                .end_of_output.deliver = on_end_of_output,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_room = PTHREAD_COND_INITIALIZER,
                                .has_output = PTHREAD_COND_INITIALIZER,
                                .unwritten = TAILQ_HEAD_INITIALIZER(front.unwritten)};
    front.server = server;
    tb_process_raise_descriptor_limit(); /* each large answer that waits has a file */
    if (!tb_thread_start(write_lines, &front) || !tb_thread_start(read_lines, &front)) {
        tb_error_set(err, TB_ERR_INTERNAL, "unable to start a thread for standard input and output");
        return NULL;
    }
    front.session = tb_mcp_session_open(server->mcp, TB_STR(""), send_message, &front);
    front.opened = tb_now();
    tb_telemetry_session_opened(TB_MCP_STDIO, TB_STR(""));
    front.output_check = tb_must(event_new(server->loop, -1, EV_PERSIST, check_output, &front));
    return &front.front;
}
