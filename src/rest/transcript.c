#include "rest/transcript.h"

#include "base/json.h"

#define DATA_KEY "Data Retrieved"

static const tb_value *table_of(const tb_value *message)
{
    const tb_value *result = tb_get_path(message, "systemMessage.data.result");
    return tb_is(tb_get(result, "data"), TB_ARRAY) ? result : NULL;
}

static void write_table(tb_buf *out, const tb_value *table, int64_t max_rows)
{
    tb_value headers = tb_array();
    const tb_value *fields = tb_get_path(table, "schema.fields");
    if (tb_is(fields, TB_ARRAY))
        TB_EACH (field, fields->array)
            tb_array_add(out->arena, &headers, tb_string(tb_as_str(tb_get(field, "name"))));
    const tb_value *rows = tb_get(table, "data");
    size_t total = rows->array.count;
    size_t shown = max_rows > 0 ? TB_MIN(total, (size_t)max_rows) : total;
    tb_json_writef(out, "{\"" DATA_KEY "\":{\"headers\":%p,\"rows\":[", (void *)&headers);
    for (size_t i = 0; i < shown; i++) {
        tb_json_separate(out);
        tb_buf_add_char(out, '[');
        TB_EACH (header, headers.array) {
            const tb_value *cell = tb_get_key(&rows->array.items[i], header->text);
            tb_json_separate(out);
            tb_json_write(out, cell ? cell : &(tb_value){.type = TB_NULL});
        }
        tb_buf_add_char(out, ']');
    }
    if (shown < total)
        tb_buf_printf(out, "],\"summary\":\"Showing the first %zu of %zu total rows.\"}}", shown, total);
    else
        tb_buf_printf(out, "],\"summary\":\"Showing all %zu rows.\"}}", total);
}

/* The agent's earlier tables are steps on the way to its last, and would only cost tokens. */
tb_str tb_rest_transcript(tb_arena *arena, const tb_value *messages, int64_t max_rows)
{
    const tb_value *last_table = NULL;
    TB_EACH (message, messages->array)
        if (table_of(message))
            last_table = table_of(message);
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (message, messages->array) {
        const tb_value *table = table_of(message);
        const tb_value *inner = tb_get(message, "systemMessage");
        tb_buf_add_text(&out, out.len ? "\n" : "");
        if (!table)
            tb_json_write(&out, tb_is(inner, TB_OBJECT) ? inner : message);
        else if (table == last_table)
            write_table(&out, table, max_rows);
        else
            tb_buf_add_text(&out, "{\"" DATA_KEY "\":\"Intermediate result omitted\"}");
    }
    return tb_buf_str(&out);
}
