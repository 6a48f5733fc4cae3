#include "param/pattern.h"

#include "param/re2.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { FREE_STEPS = 64, FREE_STEPS_PER_BYTE = 6, MAX_HEAP_KIB = 32 << 10 };

struct tb_pattern {
    pcre2_code *code;
};

bool tb_pattern_has_operators(tb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] && strchr("\\^$.|?*+()[]{}", text.data[i]))
            return true;
    return false;
}

/* Possessive repeats would do work that the match limit does not count. */
static pcre2_code *compile(tb_str source, uint32_t options)
{
    int error;
    PCRE2_SIZE offset;
    options |= PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C | PCRE2_NO_AUTO_POSSESS | PCRE2_ANCHORED;
    return pcre2_compile((PCRE2_SPTR)source.data, source.len, options, &error, &offset, NULL);
}

static void free_code(void *code)
{
    pcre2_code_free(code);
}

/* The search is made part of the pattern, because PCRE2's own starts the limit afresh at each position.
 * A leading ".*" adds nothing to a search but quadratic time. */
static tb_str as_search(tb_arena *arena, tb_str source)
{
    const char *flags = tb_str_skip(&source, "(?i)") ? "(?i)" : "";
    tb_str rest = source;
    if ((tb_str_skip(&rest, ".*?") || tb_str_skip(&rest, ".*")) && rest.len && !strchr("*+?{", rest.data[0]))
        source = rest;
    return tb_format(arena, "(?s:.*?)(?:%s%.*s)", flags, TB_STR_ARG(source));
}

const tb_pattern *tb_pattern_compile(tb_arena *arena, tb_str source, tb_match_extent extent)
{
    source = tb_re2_as_pcre2(arena, source);
    pcre2_code *code = !source.data ? NULL : compile(source, PCRE2_ENDANCHORED);
    if (!code)
        return NULL;
    tb_arena_defer(arena, free_code, code);
    if (extent == TB_MATCH_ANYWHERE) {
        code = compile(as_search(arena, source), 0);
        if (!code)
            return NULL;
        tb_arena_defer(arena, free_code, code);
    }
    tb_pattern *pattern = TB_NEW(arena, tb_pattern);
    pattern->code = code;
    return pattern;
}

tb_match tb_pattern_match(const tb_pattern *pattern, tb_str text, size_t *reserve)
{
    pcre2_match_data *data = tb_must(pcre2_match_data_create(1, NULL));
    pcre2_match_context *limits = tb_must(pcre2_match_context_create(NULL));
    pcre2_set_heap_limit(limits, MAX_HEAP_KIB);
    /* PCRE2 does not tell how many steps it took, so the limit doubles until it is enough. */
    int found;
    size_t steps = FREE_STEPS + FREE_STEPS_PER_BYTE * text.len;
    for (;;) {
        pcre2_set_match_limit(limits, (uint32_t)TB_MIN(steps, UINT32_MAX));
        found = pcre2_match(pattern->code, (PCRE2_SPTR)(text.len ? text.data : ""), text.len, 0, 0, data, limits);
        if (found != PCRE2_ERROR_MATCHLIMIT || *reserve < 2 * steps)
            break;
        steps *= 2;
        *reserve -= steps;
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    if (found == PCRE2_ERROR_NOMATCH)
        return TB_NO_MATCH;
    return found >= 0 ? TB_MATCH : TB_UNDECIDED;
}
