/* Reads a GoogleSQL script and tells which datasets it names and what it may do. It knows the places where a
 * name can stand, not the whole grammar, and in doubt takes a name for a table's. Time is linear.
 * The findings live in the arena, and may borrow the text. */
#pragma once

#include "base/error.h"

/* BigQuery takes 1,024K characters, each of up to four bytes. */
enum { TB_GOOGLESQL_MAX_BYTES = 4 << 20 };

typedef struct {
    tb_str project; /* absent: the one that runs the job */
    tb_str dataset; /* catalog.namespace for a Lakehouse table; absent in a name of one part */
    tb_str name;    /* of a system view, INFORMATION_SCHEMA.VIEW */
} tb_googlesql_name;

/* After FROM, a.b is an array if "a" is an alias or a column in sight, and otherwise a table. */
typedef enum {
    TB_GOOGLESQL_TABLE,           /* or the object of a definition */
    TB_GOOGLESQL_TABLE_OR_COLUMN, /* no alias is in sight, but some columns are */
    TB_GOOGLESQL_TABLE_OR_ALIAS,  /* in a script, "a" is an alias that BigQuery may not give */
    TB_GOOGLESQL_ARRAY,           /* "a" is an alias */
    TB_GOOGLESQL_CTE,             /* on Spanner, a bare name that a CTE in sight has */
    TB_GOOGLESQL_ROUTINE,         /* a function, a model or a graph */
} tb_googlesql_meaning;

typedef struct {
    tb_googlesql_name name;
    tb_str span; /* within the text */
    tb_googlesql_meaning meaning;
} tb_googlesql_reference;

typedef struct {
    TB_VEC(tb_googlesql_reference) references; /* but for temporary ones */
    size_t statements;
    size_t length; /* of the text up to the end of its last statement, without the semicolon */

    /* Each describes the first such thing, as in "EXECUTE IMMEDIATE", or is NULL. */
    const char *unconfined;     /* may reach datasets that `references` lacks */
    const char *lasting;        /* may change something outside the session */
    bool has_unknown_statement; /* which counts as both */

    bool has_bare_tables;  /* names without a dataset: those of CTEs or of temporary tables */
    bool has_dotted_alias; /* a quoted name with a dot that is no reference, and so could be taken for a table's */
} tb_googlesql_findings;

/* Text that cannot be read is a TB_ERR_REFUSED. */
bool tb_googlesql_scan(tb_arena *arena, tb_str sql, tb_googlesql_findings *findings, tb_error *err);

/* On Spanner a bare name is a table of the default schema, and so among the references. A schema counts as a dataset.
 */
bool tb_googlesql_scan_for_spanner(tb_arena *arena, tb_str sql, tb_googlesql_findings *findings, tb_error *err);

/* `path` is unquoted. False if it has too many parts, or an empty one. */
bool tb_googlesql_split(tb_str path, tb_googlesql_name *name);
