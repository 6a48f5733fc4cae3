/* Takes values out of a text that may quote them, as a database's error does. It finds them in any letter case,
 * cut at either end, and word by word, since quoting and escaping break a value up. */
#pragma once

#include "base/error.h"
#include "base/value.h"

#define TB_REDACTED "[hidden]"

/* Zeroed is empty. It borrows the values' texts. */
typedef struct {
    TB_VEC(uint64_t) fragments; /* every run of eight bytes in the longer texts */
    TB_VEC(tb_str) short_texts;
    bool overflowed; /* too many to look for, so every text is withheld whole */

    /* Optional: SQL that the reader knows. A word of it is not spoilt for a piece of a value that happens to be
     * inside, as "org" of "org_1001" is in "organic". */
    tb_str public_text;
} tb_redactor;

static inline bool tb_redactor_is_empty(const tb_redactor *redactor)
{
    return !redactor->fragments.count && !redactor->short_texts.count;
}

void tb_redactor_add_secret(tb_redactor *redactor, tb_arena *arena, const tb_value *value);

/* A value that is no secret. It is hidden too, or else a model could send guesses and see which one vanishes. */
void tb_redactor_add_decoy(tb_redactor *redactor, tb_arena *arena, const tb_value *value);

tb_str tb_redact(tb_redactor *redactor, tb_arena *arena, tb_str text);

/* The same for some parts of the text. The rest stays as it is. */
tb_str tb_redact_parts(tb_redactor *redactor, tb_arena *arena, tb_str text, tb_text_ranges parts);
