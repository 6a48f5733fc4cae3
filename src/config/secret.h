/* A password, key or token in the configuration: the text itself, or {file: PATH}. A member of this type is all that
 * TB_FIELD needs. Read it for each new connection, or for each request that carries it, and keep no copy: rotating the
 * file then needs no restart. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *text, *file; /* at most one is set */
    bool file_holds_url;     /* and the secret is that URL's password */
} tb_secret;

/* A map of them, such as headers. */
typedef struct {
    const char *name;
    tb_secret value;
} tb_named_secret;

typedef TB_VEC(tb_named_secret) tb_named_secrets;

static inline bool tb_secret_is_given(const tb_secret *secret)
{
    return secret->file || (secret->text && *secret->text);
}

/* Any thread; it may block. `text` gets NULL if the field is absent. A file's BOM and final line ends are dropped.
 * The error is a TB_ERR_TOOL that names the file, and nothing in it. */
bool tb_secret_read(const tb_secret *secret, tb_arena *arena, const char **text, tb_error *err);
bool tb_secrets_read(tb_named_secrets secrets, tb_arena *arena, tb_pairs *pairs, tb_error *err);
