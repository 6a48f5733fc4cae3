#include "server/ui.h"

#include "base/embedded.h"
#include "server/authorization.h"
#include "server/readiness.h"
#include "server/ui_catalog.h"

/* With trusted types and no policy for them, the browser refuses to make markup of any string. */
#define CONTENT_POLICY \
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'; trusted-types 'none'"

/* For the frame of a tool's app, which so has no origin even if it is opened by itself. What the app may load depends
 * on the app, so ui/frame.js adds that. */
#define SANDBOX_POLICY "sandbox allow-scripts allow-forms; frame-ancestors 'self'"

static const char *media_type_of(tb_str path)
{
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < TB_COUNT(types); i++)
        if (tb_str_ends(path, types[i].extension))
            return types[i].type;
    return TB_TEXT_TYPE;
}

static void reply(tb_visit *visit, const char *policy, const char *media_type, tb_str body)
{
    tb_visit_add_header(visit, "Content-Security-Policy", tb_str_of(policy));
    tb_visit_add_header(visit, "X-Content-Type-Options", TB_STR("nosniff"));
    tb_visit_add_header(visit, "Cache-Control", TB_STR("no-cache"));
    tb_visit_reply_text(visit, 200, media_type, body);
}

static void serve_catalog(tb_visit *visit)
{
    reply(visit, CONTENT_POLICY, TB_JSON_TYPE, tb_ui_catalog(visit->arena, visit->server, visit->catalog));
}

static void serve_file(tb_visit *visit)
{
    /* Upstream has three pages, and bookmarks of them lead to our one. */
    bool is_page = tb_words_index(TB_WORDS("", "tools", "toolsets"), visit->name) >= 0;
    tb_str name = is_page ? TB_STR("index.html") : visit->name;
    tb_str contents = tb_embedded(tb_format(visit->arena, "ui/%.*s", TB_STR_ARG(name)).data);
    if (contents.data)
        reply(visit, tb_str_is(name, "sandbox.html") ? SANDBOX_POLICY : CONTENT_POLICY, media_type_of(name), contents);
    else
        tb_visit_not_found(visit);
}

void tb_serve_ui(tb_visit *visit)
{
    if (!visit->server->options->ui)
        tb_visit_not_found(visit);
    else if (tb_str_is(visit->name, "catalog.json"))
        tb_authorize(visit, serve_catalog);
    else if (tb_str_is(visit->name, "sources.json"))
        tb_authorize(visit, tb_serve_source_states);
    else
        serve_file(visit);
}
