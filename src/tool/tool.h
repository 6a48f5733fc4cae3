/* A configured tool, its type, and the driver that brings types. A tool lives in its catalog's arena. */
#pragma once

#include "engine/source.h"

typedef struct tb_tool tb_tool;

typedef enum { TB_HINT_UNSET, TB_HINT_FALSE, TB_HINT_TRUE } tb_hint;

typedef struct {
    tb_hint read_only, destructive, idempotent, open_world;
} tb_annotations;

typedef struct {
    const char *name;
    const char *const *source_types; /* ends with NULL; NULL itself for a tool that takes no source */
    const tb_field *fields;          /* may be NULL */
    size_t config_size;
    const char *description; /* a default; without one the field is required */
    bool only_reads;         /* picks the default annotations */
    bool can_write_anyway;   /* `only_reads` is just upstream's hint, and the tool's statement decides */
    const void *variant;     /* the driver's own */

    /* At load, without I/O: declares the parameters with tb_tool_add_params, and checks rules that span fields.
     * It may change the tool's description and annotations, and set `absent`. */
    bool (*prepare)(tb_tool *tool, tb_arena *arena, tb_error *err);

    /* On a worker of the tool's source. Writes call->result. */
    bool (*run)(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);

    /* Optional, for `validate --connect`: tries the tool on its database without running it. */
    bool (*check)(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);
} tb_tool_type;

struct tb_tool {
    /* The loader fills these, with the common fields, type->fields and tb_policy_fields. */
    const char *name;
    const char *type_name; /* as configured; a canned type's differs from type->name */
    const tb_tool_type *type;
    tb_source *source;
    tb_str description;
    tb_names auth_required, scopes_required;
    tb_annotations annotations;
    bool annotations_given;
    const char *ui_uri; /* of its `ui` resource, or NULL */
    tb_names ui_visibility;
    void *config;
    tb_policy_config *policy_config;
    tb_str fingerprint; /* equal for equal definitions of the tool and its source; only under `writeMode: confirm` */

    /* tb_tool_prepare fills these. */
    tb_policy policy;
    tb_params params; /* all of them, in the schema's order */
    bool has_secure_params;
    bool absent;          /* the source's mode leaves no room for it: it is not served, though groups may list it */
    bool first_cell_only; /* see tb_result_options */
    bool takes_free_sql;
    bool obeys_table_rules; /* it shows nothing that they hide, or only what the operator wrote it to */
    tb_names faults;        /* served all the same, with a warning at load; errors for `validate` */
    tb_names warnings;      /* for `validate` */

    /* private: whether its own guards have passed the engine's `verify`; NULL if it has none to check */
    atomic_bool *is_verified;
};

bool tb_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
void tb_tool_add_params(tb_tool *tool, tb_arena *arena, tb_params params);

/* For a type whose writes the mode refuses: under a read-only mode, makes the annotations say so. */
void tb_tool_hint_read_only(tb_tool *tool);

/* For a type that builds one read around a model's SQL. It then obeys table rules, and no write mode lets it write. */
bool tb_tool_fit_model_read(tb_tool *tool, tb_error *err);

/* For a type whose items are not rows of a query: only a cap that the tool states itself cuts them. */
void tb_tool_lift_row_cap(tb_tool *tool);

/* For a type that no list of tables or datasets binds: a load error if the tool states one. */
bool tb_tool_check_states_no_list(const tb_tool *tool, tb_error *err);

/* The same for a type that cannot tell whether it writes, on a source that other types can. */
static inline bool tb_tool_check_writes_are_free(const tb_tool *tool, tb_error *err)
{
    if (tool->policy.write_mode != TB_WRITES_ALLOWED)
        return tb_fail(err, TB_ERR_CONFIG, "this type of tool cannot enforce \"readOnly\" or \"writeMode\"");
    return true;
}

/* For a type that does nothing but write: a read-only mode leaves the tool out. */
static inline void tb_tool_withhold_if_read_only(tb_tool *tool)
{
    tool->absent = tb_policy_is_read_only(&tool->policy);
}

/* For a type with a time limit of its own, which can shorten queryTimeout but not lengthen it. `fallback` applies if
 * neither is set. */
static inline void tb_tool_limit_time(tb_tool *tool, tb_duration own, tb_duration fallback)
{
    tb_duration *timeout = &tool->policy.timeout;
    if (own.nanoseconds && (!timeout->nanoseconds || own.nanoseconds < timeout->nanoseconds))
        *timeout = own;
    if (!timeout->nanoseconds)
        *timeout = fallback;
}

/* Its allowedDatasets, each as a whole schema; none if there is no limit. The second adds a sentence on them. */
tb_sql_names tb_tool_datasets(const tb_tool *tool);
const char *tb_tool_describe_datasets(const tb_tool *tool, tb_arena *arena, const char *description);

/* On a worker: type->run. If the start did not connect, the first call verifies the tool's guards. */
bool tb_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);

/* These block. The first is part of start-up, after tb_source_connect; the second runs type->check. */
bool tb_tool_verify(const tb_tool *tool, tb_error *err);
bool tb_tool_check(const tb_tool *tool, tb_error *err);

/* src/drivers/X defines `const tb_driver tb_X_driver`. Both lists end with NULL. */
typedef struct tb_driver {
    const tb_engine *const *engines;
    const tb_tool_type *const *tool_types;
} tb_driver;

extern const tb_driver *const tb_drivers[]; /* generated by the build; ends with NULL */
extern const tb_tool_type tb_wait_tool;     /* the one type that belongs to no driver */
