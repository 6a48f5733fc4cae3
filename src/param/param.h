/* A parameter of a tool or a prompt: its declaration, the checks of an argument, and how clients see it.
 * Parameters belong to the catalog and never change once loaded, so any thread may check against them. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"

typedef enum {
    TB_PARAM_STRING = 1,
    TB_PARAM_INTEGER,
    TB_PARAM_FLOAT,
    TB_PARAM_BOOLEAN,
    TB_PARAM_ARRAY,
    TB_PARAM_MAP,
} tb_param_type;

typedef enum {
    TB_ESCAPE_NONE,
    TB_ESCAPE_SINGLE_QUOTES,
    TB_ESCAPE_DOUBLE_QUOTES,
    TB_ESCAPE_BACKTICKS,
    TB_ESCAPE_SQUARE_BRACKETS,
    TB_ESCAPE_UNKNOWN, /* a misspelt name loads, as upstream's does, and fails each call */
} tb_escape;

/* How the audit log shows an argument. Each shows more than the one before. */
typedef enum { TB_AUDIT_UNSET, TB_AUDIT_HASH, TB_AUDIT_VALUE } tb_param_audit;

typedef struct {
    const char *service, *field;
} tb_param_claim;

/* An entry of allowedValues or excludedValues. Without a pattern it is compared by equality alone. */
typedef struct {
    tb_value value;
    const struct tb_pattern *pattern;
} tb_listed_value;
typedef TB_VEC(tb_listed_value) tb_value_list;

/* C code declares one by its fields, of which the first three are enough:
 *     TB_PUSH(arena, &params, (tb_param){.name = "dry_run", .description = "...", .type = TB_PARAM_BOOLEAN,
 *                                        .fallback = tb_bool(false)}); */
typedef struct tb_param tb_param;
struct tb_param {
    const char *name, *description;
    tb_param_type type;
    bool optional;     /* `required: false`; see tb_param_is_required */
    tb_value fallback; /* `default`; TB_NULL for none */
    bool secure;
    bool sensitive;                /* the model gives it, as it does a new user's password, but nothing repeats it */
    TB_VEC(tb_param_claim) claims; /* `authServices` */
    bool filled_by_bearer;         /* one of them guards /mcp, so every call has its token */
    tb_value bound_value;          /* checked already; TB_NULL for none */
    bool bound_value_is_literal;   /* it stands in the file, rather than in a variable */
    const char *bound_header;
    tb_param_audit audit;
    const char *embedded_by;
    const char *value_from;
    const char *setting; /* of a session parameter */
    tb_escape escape;
    tb_value minimum, maximum; /* TB_INT or TB_FLOAT, as the type is; TB_NULL for none */
    tb_value_list allowed, excluded;
    const tb_param *items;    /* of an array */
    tb_param_type value_type; /* of a map; 0 admits any JSON */
};

typedef TB_VEC(tb_param) tb_params;

static inline bool tb_param_is_required(const tb_param *param)
{
    return !param->optional && param->fallback.type == TB_NULL;
}

/* True if the configuration or a gateway gives the value. Clients neither see such a parameter nor set it. */
static inline bool tb_param_is_bound(const tb_param *param)
{
    return param->bound_value.type != TB_NULL || param->bound_header;
}

/* True if the value is secure, bound or from a token, and so must reach neither the model nor a log. */
static inline bool tb_param_is_private(const tb_param *param)
{
    return param->secure || param->claims.count || tb_param_is_bound(param);
}

/* True if no error, question, webhook or log may show the value. */
static inline bool tb_param_is_hidden(const tb_param *param)
{
    return tb_param_is_private(param) || param->sensitive;
}

const tb_param *tb_params_find(tb_params params, tb_str name);

/* The rules over all the lists of one tool: names are unique, and each valueFromParam names another parameter. */
bool tb_params_check_together(tb_params params, tb_error *err);

/* Checks an argument. NULL or null takes the default, or else is an error if the parameter is required, or else
 * gives TB_NULL. `out` borrows from `given`, and has TB_INT and TB_FLOAT wherever the type is declared.
 * The error is a TB_ERR_TOOL that names the parameter, and says nothing of a private one's value or limits. */
bool tb_param_check(tb_arena *arena, const tb_param *param, const tb_value *given, tb_value *out, tb_error *err);

/* The same for a copy made by valueFromParam, which is as private as its origin. */
bool tb_param_check_private(tb_arena *arena, const tb_param *param, const tb_value *given, tb_value *out,
                            tb_error *err);

/* The same for an argument that arrives as text, from a URL or for a prompt. No message quotes it. */
bool tb_param_check_text(tb_arena *arena, const tb_param *param, tb_str text, tb_value *out, tb_error *err);

/* The same for a token's claim. Issuers differ in whether they write an id as 2 or as "2", so either is converted. */
bool tb_param_check_claim(tb_arena *arena, const tb_param *param, const tb_value *claim, tb_value *out, tb_error *err);

/* How an engine reads quoted text. */
typedef enum {
    TB_QUOTING_STANDARD,  /* a doubled mark stands for itself, and a backslash is ordinary */
    TB_QUOTING_MYSQL,     /* the same, but a backslash escapes within single and double quotes */
    TB_QUOTING_BACKSLASH, /* a backslash escapes within backticks too, and is the way to write a mark */
} tb_quoting;

/* Applies `escape` to a checked value, or to the items of an array. */
bool tb_param_escape(tb_arena *arena, const tb_param *param, tb_quoting quoting, tb_value *value, tb_error *err);

/* Writes {"type":"object","properties":{...},"required":[...]} for the parameters whose `secure` equals the one
 * given, less the bound ones, those with valueFromParam and those named in `bound`, which may be NULL. */
void tb_params_write_schema(tb_buf *buf, tb_params params, bool secure, const tb_pairs *bound);

/* The entries of allowedValues that a call would accept as they are written. `is_complete` is false if a pattern
 * admits others too. */
tb_value tb_param_choices(tb_arena *arena, const tb_param *param, bool *is_complete);

/* Writes the array that /api lists. */
void tb_params_write_manifest(tb_buf *buf, tb_params params);

/* Writes {"parameter":["service"]} for those that are filled from tokens. */
void tb_params_write_claims(tb_buf *buf, tb_params params);
bool tb_params_have_claims(tb_params params);
bool tb_params_have_bound_header(tb_params params);

/* As the configuration spells them. The list is in the order of tb_param_type, and ends with NULL. */
extern const char *const tb_param_type_names[];
const char *tb_param_type_name(tb_param_type type);
