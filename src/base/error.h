/* An error is a kind and a sentence. Whoever detects a failure picks the kind; only the edges map
 * kinds to statuses, and only they log. Passwords and tokens go into no message. */
#pragma once

#include "base/str.h"

typedef enum {
    TB_ERR_CONFIG = 1,
    TB_ERR_REQUEST,    /* the application's call is malformed */
    TB_ERR_AUTH,       /* no valid token, where one is needed */
    TB_ERR_FORBIDDEN,  /* a valid token that lacks a right */
    TB_ERR_CAPABILITY, /* the client does not support secure parameters */
    TB_ERR_CLAIM,      /* no token supplies a parameter's claim */
    TB_ERR_TOOL,       /* the model can read it and try again */
    TB_ERR_REFUSED,    /* the same, and a guard decided it */
    TB_ERR_CONFIRM,    /* a person has to agree first */
    TB_ERR_CANCELLED,
    TB_ERR_INTERNAL,
    TB_ERR_UNAVAILABLE, /* a sound configuration names something that failed to start; it may load later */
    TB_ERR_FULL,        /* only from a driver's `connect`: the server is at its limit of connections */
} tb_error_kind;

typedef struct {
    size_t start, end;
} tb_text_range;
typedef TB_VEC(tb_text_range) tb_text_ranges;

typedef struct {
    tb_arena *arena; /* the reporter's; it holds the message */
    tb_error_kind kind;
    tb_str message;

    /* private: see tb_error_quotes */
    tb_text_ranges quotes;
    const char *quotes_are_of; /* the message that they were noted for */
} tb_error;

void tb_error_set(tb_error *err, tb_error_kind kind, const char *format, ...) TB_PRINTF(3, 4);
void tb_error_prefix(tb_error *err, const char *format, ...) TB_PRINTF(2, 3);

/* Adds text that is known to hold no secure value. */
void tb_error_append(tb_error *err, const char *own_words);

/* The parts of the message that may quote a database or a value: whatever a %s or %c put there. The rest is a format's
 * own wording, and numbers. A message that was assigned directly is one such part. */
tb_text_ranges tb_error_quotes(const tb_error *err);

static inline bool tb_false(void)
{
    return false;
}

/* Both are false, so that `return tb_fail(...)` ends a function. They are macros because the static
 * analyzer does not look into variadic functions. tb_wrap gives "context: cause" and keeps the kind. */
#define tb_fail(...) (tb_error_set(__VA_ARGS__), tb_false())
#define tb_wrap(...) (tb_error_prefix(__VA_ARGS__), tb_false())
