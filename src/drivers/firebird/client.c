#include "drivers/firebird/client.h"

#include "base/buf.h"
#include "os/library.h"
#include "os/process.h"
#include "os/thread.h"

tb_fb_functions tb_fb;

static const char *const library_names[] = {"libfbclient.so.2", "libfbclient.dylib",
                                            "/Library/Frameworks/Firebird.framework/Firebird", "fbclient.dll"};
static bool is_loaded;

#define FUNCTION(prefix, name) \
    { \
        prefix #name, offsetof(tb_fb_functions, name) \
    }

enum { ASK_BEFORE_SHUTDOWN = 1, REASON_SIGNAL = -5 };

/* On its first use the library adds handlers of its own for SIGINT and SIGTERM, which end all its connections at once.
 * Our calls get time to finish then, so that is refused. */
static int refuse_shutdown_on_signal(int reason, int stage, void *context)
{
    (void)stage;
    (void)context;
    return reason == REASON_SIGNAL;
}

static void load_library(void)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
        FUNCTION("isc_", attach_database),
        FUNCTION("isc_", detach_database),
        FUNCTION("fb_", cancel_operation),
        FUNCTION("isc_", start_transaction),
        FUNCTION("isc_", commit_transaction),
        FUNCTION("isc_", rollback_transaction),
        FUNCTION("isc_dsql_", allocate_statement),
        FUNCTION("isc_dsql_", prepare),
        FUNCTION("isc_dsql_", describe),
        FUNCTION("isc_dsql_", describe_bind),
        FUNCTION("isc_dsql_", sql_info),
        FUNCTION("isc_dsql_", execute2),
        FUNCTION("isc_dsql_", fetch),
        FUNCTION("isc_dsql_", free_statement),
        FUNCTION("isc_", create_blob),
        FUNCTION("isc_", open_blob),
        FUNCTION("isc_", put_segment),
        FUNCTION("isc_", get_segment),
        FUNCTION("isc_", close_blob),
        FUNCTION("fb_", interpret),
        FUNCTION("fb_", shutdown_callback),
    };
    void *library = NULL;
    for (size_t i = 0; i < TB_COUNT(library_names) && !library; i++)
        library = tb_library_open(library_names[i]);
    is_loaded = library != NULL;
    for (size_t i = 0; is_loaded && i < TB_COUNT(functions); i++) {
        void *function = tb_library_symbol(library, functions[i].name);
        memcpy((char *)&tb_fb + functions[i].offset, (const void *)&function, sizeof function);
        is_loaded = function != NULL;
    }
    if (!is_loaded)
        return;
    tb_process_give_stop_signals_handlers(); /* or Ctrl-C would do nothing in a command such as `validate` */
    tb_fb.shutdown_callback((tb_fb_status){0}, refuse_shutdown_on_signal, ASK_BEFORE_SHUTDOWN, NULL);
}

bool tb_fb_load(tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!is_loaded)
        return tb_fail(err, TB_ERR_TOOL, "Firebird's client library, such as %s, is not installed", library_names[0]);
    return true;
}

static bool tells_of_lost_connection(intptr_t code)
{
    enum {
        SHUT_DOWN = 335544528,
        NETWORK = 335544721,
        READING = 335544726,
        WRITING = 335544727,
        LOST = 335544741,
        KILLED = 335544856
    };
    return code == SHUT_DOWN || code == NETWORK || code == READING || code == WRITING || code == LOST || code == KILLED;
}

bool tb_fb_check(tb_fb_work *work, intptr_t outcome)
{
    if (!outcome)
        return true;
    work->is_lost |= tells_of_lost_connection(outcome);
    tb_buf text = tb_buf_new(work->err->arena, TB_NO_LIMIT);
    char line[1024];
    for (const intptr_t *rest = work->status; tb_fb.interpret(line, sizeof line, &rest) > 0;)
        tb_buf_printf(&text, "%s%s", text.len ? "\n" : "", line);
    return tb_fail(work->err, TB_ERR_TOOL, "%s", tb_buf_str(&text).data);
}
