/* The sink that a driver feeds. It writes each row straight out in its final form and applies the caps, so
 * no row is kept twice. Cells are borrowed only until the function returns. */
#pragma once

#include "base/reservation.h"
#include "base/spool.h"
#include "base/value.h"
#include "engine/kept_rows.h"
#include "engine/policy.h"

typedef enum {
    TB_MORE,
    TB_ENOUGH, /* a cap cut the result, which is a success. Stop a read; let a write run to its end */
    TB_FAILED,
} tb_flow;

typedef enum {
    TB_WRAP_BLOCKS, /* MCP: one text block per item, separated by commas, without the array's brackets */
    TB_WRAP_JSON,   /* one JSON value: the array of items, the single value, or the table */
} tb_result_wrap;

/* Upstream gives the rows of some sources as one array, in one block. */
typedef enum { TB_ROWS_APART, TB_ROWS_IN_ARRAY, TB_ROWS_IN_ARRAY_OR_NULL /* if there is none */ } tb_row_grouping;

typedef struct {
    tb_result_wrap wrap;
    tb_row_grouping grouping; /* a driver may set it, before the first row */
    tb_result_format format;
    int64_t max_rows, max_bytes; /* these cut; 0: none */
    int64_t max_cell_bytes;      /* and this shortens */
    const char *row_cap_name;    /* what `max_rows` is called in a cut; NULL for maxQueryResultRows */
    const char *advice;          /* for a table that was cut and changed nothing; may be NULL */
    size_t ceiling;              /* this fails */
    bool cut_is_silent;          /* no notice among the items */
    bool first_cell_only;        /* the first cell is the whole result; text that is JSON is embedded */

    /* For our own statements: the names and cells go into `kept` as text, and nothing is written. Only the ceiling
     * applies. */
    bool keeps_cells;
} tb_result_options;

/* What became of a call's changes. It decides what a failed call answers, so a driver keeps it true on every path:
 * TB_COMMIT_UNKNOWN from when it sends anything that can commit a write, and one of the others once the database has
 * said which. It matters only if the call fails, by the driver's error or by a timeout or a cancel. */
typedef enum {
    TB_UNCOMMITTED,    /* a read, or a write that was rolled back: the error stands as it is */
    TB_COMMIT_UNKNOWN, /* all of it, a part or none may last: the error says so, and advises no retry */
    TB_COMMITTED,      /* the call succeeds without its rows, and the error is given as the reason for that */
} tb_commit;

typedef struct {
    tb_result_options options;
    tb_spool spool; /* the finished text */
    int64_t rows;
    int64_t rows_affected;      /* -1 unless the driver sets it, as it does for every write */
    const char *cut_by;         /* the field that cut the result, or NULL */
    int64_t omitted_sets;       /* of rows, besides the one that is the result */
    tb_commit commit;           /* the driver's to set; nothing here resets it */
    tb_reservation reservation; /* for all that the call needs while it runs; see "engine/reply_size.h" */
    tb_kept_rows kept;
    bool is_plain_text; /* see tb_result_text */

    /* private */
    enum { TB_RESULT_EMPTY, TB_RESULT_ITEMS, TB_RESULT_TABLE, TB_RESULT_SINGLE } shape;
    struct tb_result_key *keys;
    size_t column_count, bytes;
    tb_buf scratch;
    bool passed_ceiling;
    tb_str notice; /* why rows are missing, if no cap explains it */
} tb_result;

/* Starts a set of rows, and drops whatever the result held. The names are copied. */
void tb_result_columns(tb_result *result, const tb_str *names, size_t count);
tb_flow tb_result_row(tb_result *result, const tb_value *cells, tb_error *err);

/* For results without columns: one more item of a list, or a lone value that is the whole result. */
tb_flow tb_result_item(tb_result *result, const tb_value *item, tb_error *err);
bool tb_result_single(tb_result *result, const tb_value *value, tb_error *err);

/* Marks a list as incomplete for a reason of the tool's own. `limit` names it, and `notice` says what to do. */
void tb_result_cut(tb_result *result, const char *limit, tb_str notice);

/* The whole result as prose, which an MCP client gets without JSON's quotes. It has to be within maxResultBytes. */
bool tb_result_text(tb_result *result, tb_str text, tb_error *err);

/* Drops everything, as before a retry. */
void tb_result_reset(tb_result *result);

/* Not for drivers. */
static inline bool tb_result_is_table(const tb_result *result)
{
    return result->shape == TB_RESULT_TABLE;
}

void tb_result_init(tb_result *result, tb_arena *arena, tb_result_options options);
bool tb_result_finish(tb_result *result, tb_error *err);

/* After a failure, whose message is fit for the caller. True if the write was committed, and the result is then a
 * finished one that says so. Otherwise the error gets the advice that `commit` allows. */
bool tb_result_conclude_failure(tb_result *result, tb_error *err);
void tb_result_end_work(tb_result *result); /* after the run, whatever its outcome */
