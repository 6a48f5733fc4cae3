/* Puts the values of environment variables in the place of ${NAME} and ${NAME:default}. */
#pragma once

#include "base/buf.h"
#include "config/faults.h"

typedef enum {
    TB_VARIABLES_REQUIRED,
    TB_VARIABLES_OPTIONAL, /* an unset one stays as it is written */
    TB_VARIABLES_IGNORED,  /* all stay as they are written */
} tb_variables;

typedef struct {
    tb_variables variables;
    bool double_quoted;
    tb_faults *faults;
    tb_position at;
    bool substituted; /* out: there was a placeholder */
    bool alone;       /* out: and nothing else */
    bool unresolved;  /* out: a variable was not set */
} tb_resolution;

/* Writes the text of a scalar that was masked. */
void tb_resolve_placeholders(tb_buf *out, tb_str masked, tb_resolution *resolution);

/* Adds, once each, the names that `text` uses as ${NAME:default}. */
void tb_add_variables_with_defaults(tb_arena *arena, tb_str text, tb_names *names);
