/* rowFilters, hiddenColumns and maskedColumns, as they are loaded. "rewrite/table_access.h" applies them to a table. */
#pragma once

#include "config/decode.h"
#include "sql/syntax.h"

/* The operator's SQL, in which :name is a session parameter. */
typedef struct {
    tb_str text;     /* absent: a filter that admits every row, or a mask that is NULL */
    tb_names params; /* the names that it uses */
} tb_rule_sql;

typedef struct {
    const char *entry; /* as written */
    tb_sql_name table;
    tb_rule_sql condition;
} tb_row_filter;

typedef struct {
    bool given; /* an empty map then admits no table */
    TB_VEC(tb_row_filter) list;
} tb_row_filters;

typedef struct {
    const char *entry; /* as written */
    const char *field;
    tb_sql_name table; /* without a schema: in any schema. Without a name either: any table */
    tb_str column;
    bool hides; /* or else masks */
    tb_rule_sql mask;
} tb_column_rule;

typedef struct {
    /* The first filters that were given, on the source or else on the tool, decide which tables can be read.
     * A tool's further ones only add conditions. */
    tb_row_filters filters, further_filters;
    TB_VEC(tb_column_rule) columns;
} tb_table_rules;

static inline bool tb_has_table_rules(const tb_table_rules *rules)
{
    return rules->filters.given || rules->columns.count > 0;
}

tb_names tb_row_filter_entries(tb_arena *arena, const tb_row_filters *filters);

/* A map from names to SQL, in which YAML's null leaves the value absent. */
typedef struct {
    bool given;
    tb_pairs pairs;
    tb_names with_variables; /* the names whose SQL has some text from the environment */
} tb_sql_map;

extern const tb_field_type tb_sql_map_field;

/* What it takes to read an entry. */
typedef struct {
    tb_arena *arena;
    const tb_sql_syntax *syntax;
    const void *config; /* the source's */
} tb_entry_reader;

/* Each adds to what `rules` holds, which may be a copy of the source's. The errors are TB_ERR_CONFIG. */
bool tb_add_row_filters(tb_table_rules *rules, const tb_entry_reader *reader, tb_pairs filters, tb_error *err);
bool tb_add_hidden_columns(tb_table_rules *rules, const tb_entry_reader *reader, tb_names entries, tb_error *err);
bool tb_add_masked_columns(tb_table_rules *rules, const tb_entry_reader *reader, tb_pairs masks, tb_error *err);

/* The name of the session parameter that starts at this token, or absent. `length` gets its number of tokens. */
tb_str tb_rule_param_at(const tb_tokens *tokens, size_t index, size_t *length);
