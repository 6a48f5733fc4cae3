/* Private to "rewrite/rewrite.h": the state of one rewrite, and its steps. */
#pragma once

#include "rewrite/edits.h"
#include "rewrite/outline.h"
#include "rewrite/rewrite.h"

typedef enum {
    TB_IN_FROM,
    TB_AFTER_TABLE, /* TABLE t */
    TB_AS_ARGUMENT, /* f(TABLE t) */
    TB_AFTER_IN,    /* x IN t */
} tb_table_position;

/* One mention of a table, with what the model wrote around it. */
typedef struct {
    const tb_table_reference *reference;
    const tb_table_access *access;
    const tb_block *block; /* in whose FROM it stands, outside any parentheses; or NULL */
    tb_table_position position;
    tb_token_span whole; /* all that gives way to the subquery */
    tb_token_span alias; /* with AS and any list of columns */
    tb_token_span partition, hints, sample;
    bool is_only, renames_columns;
    tb_str exposed;              /* the name that qualifies its columns */
    tb_str quoted_path;          /* `schema.table`, which qualifies them too if it was written so and has no alias */
    bool omits_implicit_columns; /* since no mention of one can mean this table's */
    bool is_renamed;             /* by us, because the block has a table of that name from another schema */

    const tb_fragment *replacement;              /* NULL for a table without rules */
    TB_VEC(const struct tb_comparison *) pushed; /* the model's conditions that also go inside */
} tb_table_use;

/* What a block's FROM holds. */
typedef struct {
    TB_VEC(tb_table_use *) tables;
    tb_map other_names; /* every name in the rest of it, by tb_sql_column_key: any may be an item's */
    tb_spans on_conditions, using_lists;
    bool has_other_items, has_outer_join, has_natural_join;
} tb_from_clause;

typedef struct {
    tb_arena *arena;
    const tb_sql_syntax *syntax;
    const tb_statement *statement;
    const tb_policy *policy;
    tb_outline outline;
    tb_edits edits;
    tb_error *err;

    TB_VEC(tb_table_use) uses;
    tb_from_clause *froms;         /* by the index of the block */
    const tb_param **placeholders; /* by token: the query's own parameter that it stands for */
    tb_str *names, *keys;          /* by token, once they have been asked for */
    tb_map mentioned;              /* every name in the text, by tb_sql_column_key */
    bool wants_all_columns;        /* some part reads columns without naming them */
    size_t lookups_left;           /* bounds the search for columns; beyond it nothing is known of any */
} tb_rewriter;

/* A column of one of the tables, as the model's text names it. */
typedef struct {
    tb_token_span span;
    tb_table_use *use;
    const tb_visible_column *column;
} tb_column_use;

/* A condition that no row can make fail. */
typedef struct tb_comparison {
    tb_token_span span;
    TB_VEC(tb_column_use) columns;
    tb_table_use *table; /* the one table of its own block that it is about; NULL if there are several */
    bool rejects_nulls;  /* it does not hold for the row of NULLs by which an outer join fills in for that table */
} tb_comparison;

/* table_uses.c */
bool tb_find_table_uses(tb_rewriter *self, const tb_table_access *const *accesses);
void tb_read_from_clauses(tb_rewriter *self);
tb_str tb_spelling_at(const tb_rewriter *self, size_t index); /* the name that the token spells */
tb_str tb_key_at(const tb_rewriter *self, size_t index);      /* of that name */
bool tb_qualifies(const tb_rewriter *self, size_t index, const tb_table_use *use);

/* columns.c. False unless it is certain which column of which table the span names. */
typedef enum { TB_OWN_BLOCK, TB_OWN_BLOCK_OR_MERGED /* by USING */, TB_OWN_OR_OUTER_BLOCK } tb_column_search;
bool tb_find_column(tb_rewriter *self, const tb_block *block, tb_token_span span, tb_column_search search,
                    tb_column_use *found);
bool tb_columns_compare_safely(const tb_visible_column *a, const tb_visible_column *b);

/* comparisons.c */
tb_spans tb_split_conjuncts(const tb_rewriter *self, tb_token_span condition);
bool tb_read_comparison(tb_rewriter *self, const tb_block *block, tb_token_span span, tb_comparison *comparison);

/* constants.c. The index after a value that starts here, is the same for all rows, and can be compared with such a
 * column without failing; or 0. */
size_t tb_skip_constant(const tb_rewriter *self, size_t at, tb_comparability column);

/* constants.c too. Where the column is in DATE(column) or TIMESTAMP_TRUNC(column, DAY), if such a call starts here and
 * the engine prunes by it; otherwise empty. */
tb_token_span tb_truncated_column(const tb_rewriter *self, size_t at);

/* implicit_columns.c */
bool tb_keep_implicit_columns_out_of_stars(tb_rewriter *self);
bool tb_exposes_implicit_column(const tb_rewriter *self, const tb_table_use *use, const tb_column *column);

/* barrier.c */
bool tb_needs_barriers(tb_rewriter *self);
void tb_push_comparisons(tb_rewriter *self);

/* subquery.c */
void tb_write_subquery(const tb_rewriter *self, const tb_table_use *use, bool with_barrier, tb_fragment *out);

tb_str tb_alias_for(tb_str table); /* what qualifies the columns of a table that has that name */

/* grouping.c */
void tb_complete_grouping(tb_rewriter *self);

/* names.c */
void tb_shorten_qualified_columns(tb_rewriter *self);
void tb_shorten_quoted_paths(tb_rewriter *self);
bool tb_keep_result_names(tb_rewriter *self);
