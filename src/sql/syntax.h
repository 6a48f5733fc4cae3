/* How an engine spells what we write into a statement, and the habits of its planner that a rewrite must respect. */
#pragma once

#include "base/buf.h"
#include "sql/facts.h"

/* Which comparisons with an outer query's columns go inside a table's barrier. Where a subquery runs once for each
 * outer row, they save a scan each time; where the planner would have made a join of it, they prevent that. */
typedef enum { TB_CORRELATES_NEVER, TB_CORRELATES_EXCEPT_EXISTS, TB_CORRELATES_ALWAYS } tb_correlation;

typedef struct {
    const tb_sql_dialect *dialect; /* before a connection has told its own */

    /* An entry of a list: name, schema.name or schema.*. `config` is the source's. */
    bool (*read_name)(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name);

    char name_quote;
    bool lowers_plain_names;    /* and then compares all names exactly. Otherwise the case of a column's never counts */
    const char *builtin_prefix; /* see tb_function_reference */

    /* Lists as tb_word_list_has takes them. */
    const char *after_table;   /* keywords that can follow a table, and so are no alias */
    const char *session_words; /* functions that tell of earlier calls on the connection */
    const char *row_id_words;  /* columns that a table has and a subquery lacks */

    /* Ends a subquery, so that no condition from outside is evaluated inside it. NULL if nothing does: its columns
     * are then NULL as well in the rows that its filter rejects. */
    const char *barrier;
    const char *subquery_function; /* "view", where only that keeps the model's aliases out of a subquery */
    const char *subquery_ending;   /* of each; may be NULL */
    const char *table_modifiers;   /* words after a table that go into its subquery; may be NULL */
    bool has_with_hints;           /* t WITH (NOLOCK) */
    bool lacks_if;                 /* or a condition is no value: CASE does for both */
    bool has_catalogs;             /* a schema may be "catalog.schema" */
    tb_correlation correlates;
    bool pipes_may_mean_or;
    bool has_table_statement;    /* TABLE t */
    bool names_columns_by_text;  /* a result column without an alias is named by its expression, as written */
    bool stores_unused_columns;  /* of a subquery, so they are left out of it */
    bool groups_by_keys;         /* GROUP BY a table's key admits its other columns, but not a subquery's */
    bool plans_with_real_values; /* the planner tries conditions on sampled values, even through a barrier */
    bool types_nulls;            /* a bare NULL would be taken for text */
    bool aliases_hide_truth;     /* TRUE and FALSE are values only where no alias has their name */
    bool columns_hide_rows;      /* a table's name is its whole row only where no column, even an outer one, has it */
    bool is_only_scanned;        /* no parser and no dry run tells which tables a text reads */
    bool lacks_index_hints;
    bool has_table_arguments; /* f(TABLE t), where a subquery will do too */
    bool has_star_except;     /* * EXCEPT (column) */
    bool has_nested_fields;   /* which no column rule can name */
    bool prunes_by_dates;     /* DATE(column) and its kin still select partitions */
    bool scopes_lexically;    /* a CTE or a subquery in FROM sees no columns of the query that it is part of */

    /* An alias or a column can pass for a schema, so a table is safe from capture only as one quoted name:
     * `schema.table`. No column is qualified by its table's schema. */
    bool quotes_whole_paths;
} tb_sql_syntax;

/* A `read_name` that takes the text as it is, split at its first dot. */
bool tb_sql_read_plain_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name);

/* One that follows PostgreSQL's rules for quotes and case. */
bool tb_sql_read_postgres_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name);

/* The name that a token spells, as it has to be compared with stored ones. */
tb_str tb_sql_name_of(tb_arena *arena, const tb_sql_syntax *syntax, const tb_token *token);

/* The same for all spellings of one column's name. */
tb_str tb_sql_column_key(tb_arena *arena, const tb_sql_syntax *syntax, tb_str name);

void tb_sql_write_name(tb_buf *out, const tb_sql_syntax *syntax, tb_str name);
