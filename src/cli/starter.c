#include "cli/starter.h"

#include "config/yaml_write.h"
#include "engine/url_form.h"
#include "sql/builtins.h"

const char *const tb_starter_write_modes[] = {"blocked", "confirm", "allowed", NULL};

/* Without quotes it would be this very text, as an item of a block or a key too. */
static bool is_plain(tb_str text)
{
    if (!text.len || !tb_is_letter(text.data[0]) || tb_str_ends(text, ":") || tb_str_ends(text, " ") ||
        tb_str_contains(text, ": ") || tb_word_list_has(" false n no null off on true y yes ", text))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (!tb_is_word(text.data[i]) && !(text.data[i] && strchr(" ()*,-./:=@", text.data[i])))
            return false;
    return true;
}

void tb_starter_write_text(tb_buf *out, tb_str text)
{
    if (is_plain(text)) {
        tb_buf_add(out, text);
        return;
    }
    tb_buf quoted = tb_buf_new(out->arena, TB_NO_LIMIT);
    tb_yaml_write_quoted(&quoted, text);
    for (const char *c = tb_buf_str(&quoted).data; *c; c++) {
        if (c[0] == '$' && c[1] == '{')
            tb_buf_add_text(out, "\\x24");
        else
            tb_buf_add_char(out, *c);
    }
}

static void write_source(tb_buf *out, const tb_starter *starter)
{
    const tb_engine *engine = starter->engine;
    tb_buf_printf(out, "kind: source\nname: " TB_STARTER_SOURCE "\ntype: %s\nurl: ", engine->type);
    tb_starter_write_text(out, starter->url);
    tb_buf_printf(out, "\n%.*s", TB_STR_ARG(starter->login));
    tb_buf_add_text(out, engine->url->starter_fields);
    tb_buf_printf(out,
                  "\n# blocked admits only reads. With confirm a person agrees to each write, and allowed runs them.\n"
                  "writeMode: %s\n"
                  "\n# A call is stopped after this time, and a result is cut to a size that a model can read.\n"
                  "queryTimeout: 30s\n"
                  "resultFormat: table\n"
                  "maxQueryResultRows: 200\n"
                  "maxResultBytes: 50000\n"
                  "maxCellBytes: 2000\n",
                  starter->write_mode ? starter->write_mode : tb_starter_write_modes[0]);
    if (engine->enforces & TB_ENFORCES_BYTES_BILLED)
        tb_buf_add_text(out, "\n# A query that would bill more than 10 GB is refused.\n"
                             "maximumBytesBilled: 10000000000\n");
    tb_buf_add(out, starter->table_rules);
}

static void write_tool(tb_buf *out, const tb_starter *starter, const char *name, const char *type)
{
    tb_buf_printf(out, "---\nkind: tool\nname: %s\ntype: %s-%s\nsource: " TB_STARTER_SOURCE "\n", name,
                  starter->engine->type, type);
}

tb_str tb_starter_text(tb_arena *arena, const tb_starter *starter)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    write_source(&out, starter);
    write_tool(&out, starter, "describe_schema", "describe-schema");
    write_tool(&out, starter, "search_schema", "search-schema");
    write_tool(&out, starter, "execute_sql", "execute-sql");
    tb_buf_add_text(&out, "description: Runs one SQL statement and returns its rows. Call describe_schema first.\n");
    tb_buf_add(&out, starter->tool_fields);
    return tb_buf_str(&out);
}
