/* One model of a statement for every engine: what it does, and which tables and functions it reaches.
 * A driver's `analyze` fills in what the text tells, and its `resolve` what only the database knows. */
#pragma once

#include "sql/lexer.h"

typedef struct {
    tb_str schema; /* absent if not written */
    tb_str name;   /* absent in a pattern that stands for a whole schema */
} tb_sql_name;

typedef TB_VEC(tb_sql_name) tb_sql_names;

/* What a column can be compared with, such that no value in it can make the comparison fail. */
typedef enum {
    TB_COMPARES_WITH_NOTHING,
    TB_COMPARES_AS_EXACT_NUMBER,
    TB_COMPARES_AS_FLOAT,
    TB_COMPARES_AS_TEXT, /* by LIKE too */
    TB_COMPARES_AS_TIME,
    TB_COMPARES_WITHIN_TYPE, /* with a literal, or a column whose `type` is the same */
    TB_COMPARES_WITH_ANYTHING,
} tb_comparability;

typedef struct {
    tb_str name;
    tb_str type;       /* as a cast spells it; needed only where NULL or a comparison must be of the column's type */
    int64_t collation; /* where comparing columns of different ones fails only when rows are read; otherwise 0 */
    tb_comparability compares;
    bool in_primary_key;
    bool is_unreadable;    /* by the role */
    bool is_implicit;      /* it can be named, but * leaves it out */
    bool must_be_compared; /* the engine takes no query of its table without a condition on it */
    bool lacks_equality;   /* GROUP BY cannot take it */
} tb_column;

typedef TB_VEC(tb_column) tb_columns;

typedef enum {
    TB_TABLE_MISSING,
    TB_TABLE_PLAIN,
    TB_TABLE_INDIRECT, /* a view, a catalogue or the like, which could show what other tables hold */
} tb_table_kind;

/* A table under its real name. */
typedef struct {
    tb_sql_name name;
    bool found_bare;     /* an entry of a list that gives no schema means this table */
    bool folds_case;     /* in its name and its schema's */
    bool takes_prefixes; /* an entry such as events_* means every table whose name starts so */
} tb_table_identity;

typedef struct {
    tb_table_identity identity;
    tb_table_kind kind;
} tb_table_member;

typedef struct {
    tb_table_identity identity;

    /* For TB_WANTS_COLUMNS. */
    tb_table_kind kind;
    tb_columns columns;
    bool may_have_more_columns;          /* which the catalogue keeps from the role */
    TB_VEC(tb_table_identity) ancestors; /* of a partition or a child table */
    TB_VEC(tb_table_member) members;     /* the tables that a wildcard table reaches */

    /* For TB_WANTS_ROLLBACK. */
    bool cannot_roll_back;
} tb_table;

/* What `resolve` is asked for. Each implies the first. */
enum {
    TB_WANTS_IDENTITY = 1 << 0,
    TB_WANTS_COLUMNS = 1 << 1,
    TB_WANTS_ROLLBACK = 1 << 2,
    TB_WANTS_CASE = 1 << 3, /* `folds_case`, where it takes a look-up: an entry would match but for its case */
};

typedef struct {
    tb_sql_name name; /* as written, without quotes */
    tb_str span;      /* that name within the statement's text. Absent if it is unsure that rows are read from there */
    bool written;
    bool shows_other_sessions; /* a catalogue of what the other connections run */
    const void *hint;          /* the driver's own, from `analyze` to `resolve` */

    unsigned wants;
    tb_table table; /* `analyze` may fill in the identity where the text settles it */
} tb_table_reference;

typedef TB_VEC(tb_table_reference) tb_table_references;

/* A function beyond the safe built-in ones that the statement may call. */
typedef struct {
    tb_sql_name name; /* as written */
    tb_table_identity identity;
    tb_str extension;     /* that it belongs to, or absent */
    bool name_folds_case; /* even if its schema's does not */
    bool is_written;      /* a plan says that the statement creates or drops it */
    bool may_be_builtin;  /* so no entry for a whole schema admits it */
    const char *context;  /* opens the refusal of a call that the text does not show: "operator +". May be NULL */

    /* Set if it only overloads a safe built-in function: where the syntax's `builtin_prefix` would rule it out. */
    const char *overloads_at;

    bool in_doubt;    /* the driver can find out whether it is really called, at a price */
    const void *hint; /* the driver's own */
} tb_function_reference;

typedef TB_VEC(tb_function_reference) tb_function_references;

/* Each reaches further than the one before. */
typedef enum {
    TB_STATEMENT_READ,
    TB_STATEMENT_WRITE,      /* changes or locks rows */
    TB_STATEMENT_DEFINITION, /* changes or maintains the schema */
    TB_STATEMENT_CALL,
    TB_STATEMENT_OTHER, /* no guard admits it: transaction control, a setting, several statements, ... */
} tb_statement_kind;

typedef struct {
    tb_str text;
    const tb_sql_dialect *dialect; /* in which it was read */
    bool aliases_fold_case;

    tb_statement_kind kind;
    tb_table_references tables;      /* without references to CTEs */
    tb_table_references unsure_ctes; /* those for which the engine might read a table of the same name instead */
    tb_sql_names cte_reads;          /* each of the other references to a CTE; only from "sql/warehouse.h" */
    tb_function_references functions;
    tb_str plannable;     /* the text that EXPLAIN can stand before; absent if there is none */
    bool explains;        /* it is an EXPLAIN of any kind */
    bool only_explains;   /* one that runs nothing */
    bool may_only_read;   /* whatever its kind, it may write nothing, and the engine can be told to stop it otherwise */
    bool has_bare_tables; /* it names some without a schema, which are not among `tables` */
    bool uses_variables;  /* MySQL's @name */

    /* Noun phrases for messages, such as "a DELETE statement". All but the first are NULL if there is no such part. */
    const char *what;             /* the part that gives it its kind */
    const char *obstacle;         /* a part that cannot be judged; the lists are then incomplete */
    const char *lasting;          /* a part that may change something outside the session */
    const char *uncounted;        /* a write whose rows the engine does not report */
    const char *reaches_others;   /* a part that acts on tables which it does not name */
    const char *forbidden;        /* a part that no guard admits, though the statement is of a kind that may pass */
    const char *instead;          /* what could stand for that part */
    const char *describes_tables; /* a part that tells of a table's columns or size; from `resolve` */

    const char *syntax_error; /* a whole message, if the engine's own parser rejects it */

    /* What `resolve` is asked for, beside what each table wants. */
    bool wants_functions;
    bool seeks_descriptions;

    void *hint; /* the driver's own, from `analyze` to the other verbs */
} tb_statement;

/* "schema.name", "name" or "schema.*", for messages. */
tb_str tb_sql_name_text(tb_arena *arena, tb_sql_name name);

/* Without its identity and its ancestors, for a cache. */
tb_table *tb_table_copy(tb_arena *arena, const tb_table *table);

static inline bool tb_sql_entry_is_prefix(tb_sql_name entry, const tb_table_identity *identity)
{
    return identity->takes_prefixes && tb_str_ends(entry.name, "*");
}

/* Whether an entry of a list, which may stand for a whole schema, means that table or function. */
bool tb_sql_entry_matches(tb_sql_name entry, const tb_table_identity *identity);

static inline bool tb_sql_names_equal(tb_str a, tb_str b, bool folds_case)
{
    return folds_case ? tb_str_equal_nocase(a, b) : tb_str_equal(a, b);
}
