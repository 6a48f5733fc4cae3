/* What an engine supplies for describe_schema and search_schema: the facts of its catalogue. It reads no policy.
 * "schema/survey.h" decides what of them a call may see, and the rest of this folder writes the answers. */
#pragma once

#include "engine/call.h"

typedef struct {
    tb_str name, type;
    tb_str short_type; /* for describe_schema, if it differs: "int" for "integer", or an enum's labels */
    tb_str fallback, comment;
    tb_str outer_column; /* of a nested field, whose name is its whole path; absent for a column */
    bool is_required;
} tb_schema_column;

typedef struct {
    tb_str column, expression; /* one of them */
    tb_str target_column;      /* of a foreign key; absent if it is the target's primary key */
} tb_key_part;

#define TB_PRIMARY_KEY "primary key"
#define TB_FOREIGN_KEY "foreign key"

/* A key, an index, or whatever else lists some of a table's columns. */
typedef struct {
    tb_str kind; /* one of the two above, or words for the model: "unique index", "partitioned by" */
    tb_str name; /* may be absent */
    TB_VEC(tb_key_part) parts;
    tb_sql_name target;
    struct tb_schema_table *target_table; /* the survey's */
} tb_schema_key;

typedef struct tb_schema_table {
    /* From the list. Of `table`, a reader gives the identity, the kind and a wildcard's members. */
    tb_table table;
    tb_str kind;         /* "table", "view", "materialized view", ... */
    tb_str short_schema; /* how a statement can write the schema, if that is shorter */
    tb_str comment, note;
    tb_sql_names parents;
    bool is_partition;  /* its parent's line stands for it */
    bool is_incidental; /* an extension's, which an overview leaves out */
    bool is_unreadable; /* by the role. It is listed only because its rules bind its children */
    int64_t rows;       /* an estimate; negative if there is none */

    /* From describing it. A table that gets no columns is not shown. */
    TB_VEC(tb_schema_column) columns;
    TB_VEC(tb_schema_key) keys;

    /* The survey's. */
    bool is_shown, is_folded;
} tb_schema_table;

typedef TB_VEC(tb_schema_table *) tb_schema_tables;

typedef struct {
    void *connection;
    tb_call *call;
    tb_arena *arena; /* for all that is read */

    /* For a reader to which each schema costs a request. If there are any, only their schemas need to be listed. */
    tb_sql_names reach;

    bool wants_keys;    /* and estimates of rows */
    bool wants_details; /* indexes, partitioning and nested fields */
    tb_str omission;    /* the reader's to set: a sentence on what it left out of the list */
} tb_schema_request;

typedef enum { TB_NAMES_KEEP_CASE, TB_NAMES_LOWERED, TB_NAMES_RAISED } tb_name_case;

/* Most engines give only statements. Their columns are found by name, in any case, and those in brackets may be left
 * out. A flag is true, or 1. Every row opens with table_schema and table_name. */
typedef struct tb_schema_reader {
    const char *dialect; /* "PostgreSQL" */
    const char *version; /* optional: a statement whose one cell is "PostgreSQL 17.2" */

    char name_quote;             /* '[' closes with ']' */
    tb_name_case plain_case;     /* what becomes of a name without quotes */
    bool schemas_are_paths;      /* such as catalog.schema */
    bool searches_without_kinds; /* search_schema gives a table no data_type */

    /* Each table and view but the system's, with a row for each parent that it has:
     *   kind, is_bare (a statement finds it without its schema), [is_indirect (a "table" that draws on others),
     *   folds_case, is_unreadable, is_incidental, row_count, remark, parent_schema, parent_name, is_partition] */
    const char *tables;
    const char *tables_of_old_servers; /* optional: tried if that fails */

    /* The others are asked of some hundred tables at a time. Each has two placeholders, in this order, and each once:
     *   ... WHERE table_schema IN (?) AND table_name IN (?)
     *
     * The columns that the role may read, in their order:
     *   column_name, data_type, [short_type, is_required, column_default, remark] */
    const char *columns;

    /* Optional. A row for each part of a primary or foreign key, with those of one key together and in order. `indexes`
     * is the same for the other kinds of tb_schema_key:
     *   kind, key_name, column_name, [expression, is_nameless (key_name only tells the keys apart), target_schema,
     *   target_name, target_column] */
    const char *keys, *indexes;

    const char *sizes; /* optional, if row_count costs too much in `tables`: row_count */

    /* Each in place of its statements, as for a catalogue that is no SQL. "schema/statements.h" can still run them. */
    bool (*list)(tb_schema_request *request, tb_schema_tables *tables, tb_error *err);
    bool (*describe)(tb_schema_request *request, tb_schema_table *table, tb_error *err);
    size_t most_described; /* in one call; 0: no limit */
} tb_schema_reader;

/* A new table of the list, of which nothing else is known yet. */
tb_schema_table *tb_schema_add_table(tb_arena *arena, tb_schema_tables *tables, tb_table_identity identity,
                                     tb_str kind);
