/* Changes to a statement's text. They are gathered in any order and applied at once, so that offsets stay valid
 * and placeholders can be numbered by where they end up. */
#pragma once

#include "engine/engine.h"

/* New text, with gaps for placeholders. */
typedef struct {
    tb_buf text;
    TB_VEC(struct tb_gap {
        size_t offset;
        const tb_param *param; /* one of the query's own, or a session parameter */
    })
    gaps;
    size_t start, end; /* where it stands in the edited text, once that is made */
} tb_fragment;

typedef struct {
    tb_arena *arena;
    TB_VEC(struct tb_edit {
        tb_str span;
        tb_fragment *with;
        size_t order;
    })
    list;
} tb_edits;

/* The fragment that will stand in place of `span`, which lies within the text. An empty span is an insertion. */
tb_fragment *tb_edits_replace(tb_edits *edits, tb_str span);

static inline tb_fragment *tb_edits_insert_after(tb_edits *edits, tb_str span)
{
    return tb_edits_replace(edits, (tb_str){span.data + span.len, 0});
}

void tb_fragment_add_placeholder(tb_fragment *fragment, const tb_param *param);

/* Changes the query's text, and adds the session parameters of the gaps to its own, with the call's values. Unless the
 * style has names or dollars, each placeholder of its own must be a gap too. The error is a TB_ERR_REFUSED. */
bool tb_edits_apply(tb_edits *edits, tb_placeholders style, const tb_call *call, tb_query *query, tb_error *err);
