/* Private to "sql/statement.h": a cursor over a statement's tokens, and the notes that are taken along the way. */
#pragma once

#include "base/map.h"
#include "sql/grammar.h"

typedef struct {
    tb_arena *arena;
    const tb_sql_grammar *grammar;
    tb_tokens tokens;   /* the last is TB_TOKEN_END */
    uint32_t *partners; /* for each parenthesis, the index of the other */
    size_t at;
    tb_statement *out;
    tb_str defined_schema; /* of the table that a definition is about */
    bool hides_tables;     /* it acts on tables that it does not name, as DROP INDEX may */
    size_t with_clauses;
    tb_map ctes_read; /* by name as written; each is in the statement's `unsure_ctes` once */
    tb_map name_uses; /* ClickHouse's, once an IN has asked for them */
} tb_sql_reader;

/* Offsets count from the cursor. Beyond either end stands TB_TOKEN_END. */
const tb_token *tb_sql_peek(const tb_sql_reader *reader, ptrdiff_t offset);
bool tb_sql_is_symbol(const tb_sql_reader *reader, ptrdiff_t offset, char symbol);
bool tb_sql_is_keyword(const tb_sql_reader *reader, ptrdiff_t offset); /* a word where it could be one */
bool tb_sql_is_name(const tb_sql_reader *reader, ptrdiff_t offset);
tb_str tb_sql_name_at(const tb_sql_reader *reader, ptrdiff_t offset);

/* Whether the token is one of the keywords in a list as tb_word_list_has takes it: " from join ". */
bool tb_sql_is(const tb_sql_reader *reader, ptrdiff_t offset, const char *keywords);
bool tb_sql_take(tb_sql_reader *reader, const char *keywords);
bool tb_sql_take_symbol(tb_sql_reader *reader, char symbol);

/* `name` or `schema.name`. If there is none, that is the statement's obstacle. */
bool tb_sql_take_name(tb_sql_reader *reader, tb_sql_name *name);
tb_table_reference *tb_sql_add_table(tb_sql_reader *reader, tb_sql_name table); /* valid until the next */
void tb_sql_add_function(tb_sql_reader *reader, tb_sql_name function);

/* For a name that may be a CTE's or a table's. */
void tb_sql_add_unsure_cte(tb_sql_reader *reader, tb_sql_name name);

/* The first obstacle stays, and so does the first part of the kind that reaches furthest. */
void tb_sql_obstruct(tb_sql_reader *reader, const char *obstacle);
void tb_sql_classify(tb_sql_reader *reader, tb_statement_kind kind, const char *what);

/* A statement that its first word tells. */
typedef struct {
    const char *words;
    unsigned families; /* a bit for each tb_sql_family that has it */
    tb_statement_kind kind;
    const char *what; /* if "a WORD statement" does not say it well */
} tb_sql_command;

/* If the command is at the cursor, takes its word and classifies the statement. */
bool tb_sql_take_command(tb_sql_reader *reader, const tb_sql_command *command);
void tb_sql_classify_unknown_command(tb_sql_reader *reader);

void tb_sql_skip_if_exists(tb_sql_reader *reader); /* IF [NOT] EXISTS */

/* The offset after the AS of `name [(columns)] AS`, or 0 for anything else. */
ptrdiff_t tb_sql_after_cte_head(const tb_sql_reader *reader, ptrdiff_t offset);

static inline bool tb_sql_on_warehouse(const tb_sql_reader *reader)
{
    return reader->grammar->family >= TB_FAMILY_CLICKHOUSE;
}

static inline bool tb_sql_on_sqlite(const tb_sql_reader *reader)
{
    return reader->grammar->family == TB_FAMILY_SQLITE;
}
