#include "rewrite/edits.h"

#include <stdlib.h>

enum { MAX_EDITED_BYTES = 16 << 20 };

tb_fragment *tb_edits_replace(tb_edits *edits, tb_str span)
{
    tb_fragment *fragment = TB_NEW(edits->arena, tb_fragment);
    fragment->text = tb_buf_new(edits->arena, TB_NO_LIMIT);
    TB_PUSH(edits->arena, &edits->list, (struct tb_edit){span, fragment, edits->list.count});
    return fragment;
}

void tb_fragment_add_placeholder(tb_fragment *fragment, const tb_param *param)
{
    TB_PUSH(fragment->text.arena, &fragment->gaps, (struct tb_gap){fragment->text.len, param});
}

/* Of those that start in one place, insertions come first, in the order in which they were made. */
static int by_position(const void *a, const void *b)
{
    const struct tb_edit *left = a, *right = b;
    if (left->span.data != right->span.data)
        return left->span.data < right->span.data ? -1 : 1;
    if (left->span.len != right->span.len)
        return left->span.len < right->span.len ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

typedef struct {
    tb_placeholders style;
    const tb_call *call;
    const tb_query *query;
    tb_buf text;
    tb_params params;
    TB_VEC(tb_value) values;
} edited_query;

/* The query's count of parameters if it is none of them. */
static size_t own_index(const tb_query *query, const tb_param *param)
{
    uintptr_t offset = (uintptr_t)param - (uintptr_t)query->params.items;
    return TB_MIN(offset / sizeof *param, query->params.count);
}

static void bind(edited_query *out, const tb_param *param)
{
    const tb_query *query = out->query;
    size_t index = own_index(query, param);
    const tb_value *value =
        index < query->params.count ? &query->values[index] : tb_call_argument(out->call, param->name);
    TB_PUSH(out->text.arena, &out->params, *param);
    TB_PUSH(out->text.arena, &out->values, *value);
}

/* A session parameter gets a new number for each use, since each may be of another type to the engine. */
static void write_placeholder(edited_query *out, const tb_param *param)
{
    size_t index = own_index(out->query, param);
    if (out->style == TB_PLACEHOLDERS_MYSQL) {
        bind(out, param);
        tb_buf_add_text(&out->text, "? ");
    } else if (out->style == TB_PLACEHOLDERS_GOOGLESQL) {
        if (!tb_params_find(out->params, tb_str_of(param->name)))
            bind(out, param);
        tb_buf_printf(&out->text, "@%s ", param->name);
    } else {
        if (index == out->query->params.count) {
            index = out->params.count;
            bind(out, param);
        }
        tb_buf_printf(&out->text, " %c%zu ", out->style == TB_PLACEHOLDERS_POSTGRES ? '$' : '?', index + 1);
    }
}

static void write_fragment(edited_query *out, tb_fragment *fragment)
{
    tb_str text = tb_buf_str(&fragment->text);
    size_t copied = 0;
    TB_EACH (gap, fragment->gaps) {
        tb_buf_add(&out->text, tb_str_slice(text, copied, gap->offset));
        write_placeholder(out, gap->param);
        copied = gap->offset;
    }
    tb_buf_add(&out->text, tb_str_from(text, copied));
}

bool tb_edits_apply(tb_edits *edits, tb_placeholders style, const tb_call *call, tb_query *query, tb_error *err)
{
    if (!edits->list.count)
        return true;
    edited_query out = {
        .style = style, .call = call, .query = query, .text = tb_buf_new(edits->arena, MAX_EDITED_BYTES)};
    if (style != TB_PLACEHOLDERS_MYSQL)
        TB_EACH (param, query->params)
            bind(&out, param);
    qsort(edits->list.items, edits->list.count, sizeof *edits->list.items, by_position);
    size_t copied = 0;
    tb_text_changes changes = {0};
    TB_EACH (edit, edits->list) {
        size_t start = (size_t)(edit->span.data - query->sql.data);
        if (start < copied)
            return tb_fail(err, TB_ERR_REFUSED, "a statement whose parts cannot be told apart is not allowed");
        tb_buf_add(&out.text, tb_str_slice(query->sql, copied, start));
        size_t new_start = out.text.len;
        edit->with->start = out.text.len;
        write_fragment(&out, edit->with);
        edit->with->end = out.text.len;
        copied = start + edit->span.len;
        TB_PUSH(edits->arena, &changes,
                (tb_text_change){.before = {start, copied}, .after = {new_start, out.text.len}});
    }
    tb_buf_add(&out.text, tb_str_from(query->sql, copied));
    if (out.text.overflowed)
        return tb_fail(err, TB_ERR_REFUSED, "a statement of more than %d bytes with its tables' rules is not allowed",
                       MAX_EDITED_BYTES);
    query->sql = tb_buf_str(&out.text);
    query->changes = changes;
    query->params = out.params;
    query->values = out.values.items;
    return true;
}
