/* Which rows and columns of one table a model's SQL sees, under a policy's table rules. No I/O. */
#pragma once

#include "base/map.h"
#include "engine/policy.h"

typedef struct {
    const tb_column *column;
    bool is_masked;
    tb_str mask;               /* absent for NULL */
    tb_comparability compares; /* what the model sees of it, which is nothing for a mask or a view's column */
} tb_visible_column;

typedef struct {
    const tb_table *table;
    TB_VEC(tb_str) conditions; /* all of which must hold */
    TB_VEC(tb_visible_column) columns;
    tb_map columns_by_key;
    bool changes_columns; /* it hides or masks some */
    bool has_masks;
    bool by_wildcard; /* a condition comes from an entry for a whole schema */
} tb_table_access;

/* NULL if the rules do not admit the table. It was resolved with its columns, and allowedTables is checked apart. */
tb_table_access *tb_table_access_of(tb_arena *arena, const tb_policy *policy, const tb_sql_syntax *syntax,
                                    const tb_table *table);

static inline bool tb_table_access_is_plain(const tb_table_access *access)
{
    return !access->conditions.count && !access->changes_columns;
}

/* `key` is from tb_sql_column_key. NULL if the model sees no such column. */
static inline const tb_visible_column *tb_visible_column_of(const tb_table_access *access, tb_str key)
{
    return tb_map_get(&access->columns_by_key, key);
}

bool tb_row_filters_cover(const tb_row_filters *filters, const tb_table_identity *table);

/* And not only by a wildcard. */
bool tb_lists_table_by_name(const tb_allow_list *list, const tb_table_identity *table);

/* Without regard to the column. */
bool tb_column_rule_covers(const tb_column_rule *rule, const tb_table_identity *table);
