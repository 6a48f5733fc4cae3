#include "drivers/postgres/kerberos.h"

#include "base/buf.h"
#include "os/library.h"

#include <pthread.h>

/* As much of RFC 2744 as a client needs, so that building takes no Kerberos headers. Handles are pointers. */
typedef struct {
    size_t length;
    void *value;
} gss_buffer;

typedef struct {
    uint32_t length;
    const void *elements;
} gss_oid;

enum { GSS_COMPLETE = 0, GSS_CONTINUE_NEEDED = 1 };
enum { GSS_DELEGATE_FLAG = 1, GSS_MUTUAL_FLAG = 2 };
enum { GSS_GENERAL_CODE = 1, GSS_MECHANISM_CODE = 2 };

static const gss_oid service_at_host = {10, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04"}; /* 1.2.840.113554.1.2.1.4 */

static struct {
    bool is_loaded;
    uint32_t (*import_name)(uint32_t *minor, const gss_buffer *text, const gss_oid *type, void **name);
    uint32_t (*init_sec_context)(uint32_t *minor, void *credentials, void **context, void *name,
                                 const gss_oid *mechanism, uint32_t flags, uint32_t seconds, void *bindings,
                                 const gss_buffer *input, gss_oid **actual_mechanism, gss_buffer *output,
                                 uint32_t *actual_flags, uint32_t *actual_seconds);
    uint32_t (*display_status)(uint32_t *minor, uint32_t status, int kind, const gss_oid *mechanism, uint32_t *more,
                               gss_buffer *text);
    uint32_t (*release_buffer)(uint32_t *minor, gss_buffer *buffer);
    uint32_t (*release_name)(uint32_t *minor, void **name);
    uint32_t (*delete_sec_context)(uint32_t *minor, void **context, gss_buffer *output);
} gss;

/* MIT's and Heimdal's, then those of macOS and of MIT Kerberos for Windows. */
static const char *const library_names[] = {"libgssapi_krb5.so.2", "libgssapi.so.3",
                                            "/System/Library/Frameworks/GSS.framework/GSS", "gssapi64.dll"};

static void load_library(void)
{
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
        {"gss_import_name", &gss.import_name},       {"gss_init_sec_context", &gss.init_sec_context},
        {"gss_display_status", &gss.display_status}, {"gss_release_buffer", &gss.release_buffer},
        {"gss_release_name", &gss.release_name},     {"gss_delete_sec_context", &gss.delete_sec_context},
    };
    void *library = NULL;
    for (size_t i = 0; i < TB_COUNT(library_names) && !library; i++)
        library = tb_library_open(library_names[i]);
    for (size_t i = 0; i < TB_COUNT(functions); i++) {
        void *function = library ? tb_library_symbol(library, functions[i].name) : NULL;
        if (!function)
            return;
        memcpy(functions[i].slot, (const void *)&function, sizeof function);
    }
    gss.is_loaded = true;
}

struct tb_pg_kerberos {
    tb_arena *arena;
    void *name, *context;
    uint32_t flags;
    bool is_complete;
};

static tb_str take_buffer(tb_arena *arena, gss_buffer *buffer)
{
    uint32_t ignored;
    tb_str copy = tb_str_copy(arena, (tb_str){buffer->value, buffer->length});
    gss.release_buffer(&ignored, buffer);
    return copy;
}

static void add_status(tb_buf *text, uint32_t status, int kind)
{
    uint32_t ignored, more = 0;
    do {
        gss_buffer line = {0};
        if (gss.display_status(&ignored, status, kind, NULL, &more, &line) != GSS_COMPLETE)
            return;
        tb_buf_printf(text, ": %s", take_buffer(text->arena, &line).data);
    } while (more);
}

static bool fail_with_status(uint32_t major, uint32_t minor, tb_error *err)
{
    tb_buf text = tb_buf_new(err->arena, TB_NO_LIMIT);
    add_status(&text, major, GSS_GENERAL_CODE);
    if (minor)
        add_status(&text, minor, GSS_MECHANISM_CODE);
    return tb_fail(err, TB_ERR_TOOL, "Kerberos failed%s", tb_buf_str(&text).data);
}

static void release(void *resource)
{
    tb_pg_kerberos *self = resource;
    uint32_t ignored;
    if (self->context)
        gss.delete_sec_context(&ignored, &self->context, NULL);
    gss.release_name(&ignored, &self->name);
}

tb_pg_kerberos *tb_pg_kerberos_new(tb_arena *arena, const char *service, const char *host, bool delegates,
                                   tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!gss.is_loaded) {
        tb_error_set(err, TB_ERR_TOOL, "the server asks for Kerberos, but no GSSAPI library, such as %s, is installed",
                     library_names[0]);
        return NULL;
    }
    tb_pg_kerberos *self = TB_NEW(arena, tb_pg_kerberos);
    *self = (tb_pg_kerberos){.arena = arena, .flags = GSS_MUTUAL_FLAG | (delegates ? GSS_DELEGATE_FLAG : 0)};
    tb_str principal = tb_format(arena, "%s@%s", service, host);
    uint32_t minor;
    uint32_t major =
        gss.import_name(&minor, &(gss_buffer){principal.len, (void *)principal.data}, &service_at_host, &self->name);
    if (major != GSS_COMPLETE) {
        fail_with_status(major, minor, err);
        return NULL;
    }
    tb_arena_defer(arena, release, self);
    return self;
}

bool tb_pg_kerberos_step(tb_pg_kerberos *self, tb_str token, tb_str *reply, tb_error *err)
{
    gss_buffer input = {token.len, (void *)token.data};
    gss_buffer output = {0};
    uint32_t minor;
    uint32_t major = gss.init_sec_context(&minor, NULL, &self->context, self->name, NULL, self->flags, 0, NULL,
                                          self->context ? &input : NULL, NULL, &output, NULL, NULL);
    *reply = take_buffer(self->arena, &output);
    self->is_complete = major == GSS_COMPLETE;
    if (!self->is_complete && major != GSS_CONTINUE_NEEDED)
        return fail_with_status(major, minor, err);
    return true;
}

bool tb_pg_kerberos_is_complete(const tb_pg_kerberos *self)
{
    return self->is_complete;
}
