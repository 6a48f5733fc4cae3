#include "drivers/bigquery/rewritten_errors.h"

#include "base/number.h"

enum { TAB_WIDTH = 8 };

#define POSITION_MARK " at ["

/* As GoogleSQL counts: from 1, in characters, and with tabs expanded. */
typedef struct {
    size_t offset;
    int64_t line, column;
} position;

static void advance(tb_str text, position *at)
{
    char c = text.data[at->offset++];
    if (c == '\r' && at->offset < text.len && text.data[at->offset] == '\n')
        at->offset++;
    while (at->offset < text.len && (text.data[at->offset] & 0xc0) == 0x80)
        at->offset++;
    if (c == '\n' || c == '\r')
        *at = (position){at->offset, at->line + 1, 1};
    else
        at->column += c == '\t' ? TAB_WIDTH - ((at->column - 1) % TAB_WIDTH) : 1;
}

/* A place within text of ours becomes the start of what that replaced. */
static size_t offset_before(tb_text_changes changes, size_t offset)
{
    size_t before = offset;
    TB_EACH (change, changes) {
        if (offset < change->after.start)
            break;
        before = offset < change->after.end ? change->before.start : change->before.end + (offset - change->after.end);
    }
    return before;
}

static position move_back(tb_str original, const tb_query *rewritten, position reported)
{
    position at = {.line = 1, .column = 1};
    while (at.offset < rewritten->sql.len &&
           (at.line < reported.line || (at.line == reported.line && at.column < reported.column)))
        advance(rewritten->sql, &at);
    size_t offset = TB_MIN(offset_before(rewritten->changes, at.offset), original.len);
    for (at = (position){.line = 1, .column = 1}; at.offset < offset;)
        advance(original, &at);
    return at;
}

/* Takes " at [LINE:COLUMN]" off the front of `text`. */
static bool take_position(tb_str *text, position *at)
{
    tb_str rest = *text, line, column;
    if (!tb_str_skip(&rest, POSITION_MARK) || !tb_str_next(&rest, ':', &line) || !tb_str_next(&rest, ']', &column) ||
        !rest.data || !tb_parse_int(line, &at->line) || !tb_parse_int(column, &at->column))
        return false;
    *text = rest;
    return true;
}

/* GoogleSQL indents the further lines of a message. Any other would be an excerpt, as an emulator gives them. */
static tb_str without_excerpts(tb_str message)
{
    for (size_t i = 0; i < message.len; i++)
        if (message.data[i] == '\n' && !tb_str_starts(tb_str_from(message, i + 1), "  "))
            return tb_str_slice(message, 0, i);
    return message;
}

void tb_bq_restate_error(tb_str original, const tb_query *rewritten, tb_error *err)
{
    tb_buf message = tb_buf_new(err->arena, TB_NO_LIMIT);
    for (tb_str rest = without_excerpts(err->message); rest.len;) {
        position at;
        if (take_position(&rest, &at)) {
            at = move_back(original, rewritten, at);
            tb_buf_printf(&message, POSITION_MARK "%lld:%lld]", (long long)at.line, (long long)at.column);
        } else {
            tb_buf_add_char(&message, rest.data[0]);
            rest = tb_str_from(rest, 1);
        }
    }
    if (tb_str_contains(tb_buf_str(&message), "toolbox_") && !tb_str_contains(original, "toolbox_"))
        tb_error_set(err, err->kind, "query validation failed: BigQuery rejects the statement");
    else
        err->message = tb_buf_str(&message);
}
