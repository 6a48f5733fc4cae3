#include "drivers/sqlite/like.h"

#include "drivers/sqlite/functions.h"
#include "drivers/sqlite/heap.h"

#define TOO_LONG "LIKE or GLOB pattern too complex"

enum { MAX_PATTERN_LENGTH = 50000, REPLACEMENT_CHARACTER = 0xfffd };

/* Reads malformed UTF-8 as SQLite does: a leading byte takes all the continuation bytes behind it. */
static uint32_t take_character(const char **text)
{
    uint32_t c = (unsigned char)*(*text)++;
    if (c < 0xc0)
        return c;
    unsigned payload = 0x1f;
    for (unsigned mark = 0x20; c & mark; mark >>= 1)
        payload >>= 1;
    for (c &= payload; tb_is_continuation(**text); ++*text)
        c = c << 6 | (**text & 0x3f);
    bool is_surrogate = c >= 0xd800 && c <= 0xdfff;
    return c < 0x80 || is_surrogate || c == 0xfffe || c == 0xffff ? REPLACEMENT_CHARACTER : c;
}

/* Takes the rest of a "[...]" off the pattern. One that is not closed has no members. */
static bool take_set(const char **pattern, uint32_t wanted)
{
    bool negated = **pattern == '^';
    *pattern += negated;
    bool found = false;
    if (**pattern == ']') {
        found = wanted == ']';
        ++*pattern;
    }
    for (uint32_t range_start = 0; **pattern && **pattern != ']';) {
        uint32_t member = take_character(pattern);
        if (member == '-' && range_start && **pattern && **pattern != ']') {
            uint32_t range_end = take_character(pattern);
            found |= wanted >= range_start && wanted <= range_end;
            range_start = 0;
        } else {
            found |= wanted == member;
            range_start = member;
        }
    }
    if (!**pattern)
        return false;
    ++*pattern;
    return found != negated;
}

/* Takes what stands for one character off the pattern, and says whether `wanted` fits it. */
static bool take_element(const char **pattern, uint32_t wanted, const tb_like_rules *rules)
{
    if (!**pattern)
        return false;
    uint32_t element = take_character(pattern);
    if (element == rules->escape) {
        if (!**pattern)
            return false;
        element = take_character(pattern);
    } else if (element == (rules->is_glob ? '?' : '_')) {
        return true;
    } else if (element == '[' && rules->is_glob) {
        return take_set(pattern, wanted);
    }
    if (rules->ignores_case && element < 0x80 && wanted < 0x80)
        return tb_lower((char)element) == tb_lower((char)wanted);
    return element == wanted;
}

/* After a mismatch only the last wildcard has to take one more character: the earlier ones can gain nothing. */
bool tb_like_matches(const char *pattern, const char *text, const tb_like_rules *rules, const tb_stop *stop)
{
    char wildcard = rules->is_glob ? '*' : '%';
    const char *after_wildcard = NULL, *wildcard_end = NULL;
    for (;;) {
        if (*pattern == wildcard && rules->escape != (uint32_t)wildcard) {
            after_wildcard = ++pattern;
            wildcard_end = text;
            if (!*pattern)
                return true;
        } else if (!*text) {
            return !*pattern;
        } else if (tb_stopped(stop)) {
            return false;
        } else if (!take_element(&pattern, take_character(&text), rules)) {
            if (!after_wildcard)
                return false;
            take_character(&wildcard_end);
            pattern = after_wildcard;
            text = wildcard_end;
        }
    }
}

static void like_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    tb_like_rules rules = *(const tb_like_rules *)sqlite3_user_data(context);
    bool has_blob = sqlite3_value_type(arguments[0]) == SQLITE_BLOB || sqlite3_value_type(arguments[1]) == SQLITE_BLOB;
    if (has_blob && !rules.matches_blobs) {
        sqlite3_result_int(context, false);
        return;
    }
    if (sqlite3_value_bytes(arguments[0]) > MAX_PATTERN_LENGTH) {
        sqlite3_result_error(context, TOO_LONG, -1);
        return;
    }
    if (count == 3) {
        const char *escape = (const char *)sqlite3_value_text(arguments[2]);
        if (!escape)
            return;
        rules.escape = *escape ? take_character(&escape) : 0;
        if (!rules.escape || *escape) {
            sqlite3_result_error(context, "ESCAPE expression must be a single character", -1);
            return;
        }
    }
    const char *pattern = (const char *)sqlite3_value_text(arguments[0]);
    const char *text = (const char *)sqlite3_value_text(arguments[1]);
    if (!pattern || !text)
        return;
    sqlite3_result_int(context, tb_like_matches(pattern, text, &rules, tb_sqlite_current_heap()->stop));
    tb_sqlite_fail_if_stopped(context);
}

bool tb_sqlite_pattern_was_refused(sqlite3 *db)
{
    return sqlite3_errcode(db) == SQLITE_ERROR && strcmp(sqlite3_errmsg(db), TOO_LONG) == 0;
}

bool tb_sqlite_replace_like(sqlite3 *db, tb_like_rules *like, tb_like_rules *glob)
{
    sqlite3_stmt *probe;
    if (sqlite3_prepare_v2(db, "SELECT 'a' LIKE 'A', CAST('a' AS BLOB) LIKE 'a'", -1, &probe, NULL) != SQLITE_OK)
        return false;
    if (sqlite3_step(probe) == SQLITE_ROW) {
        bool matches_blobs = sqlite3_column_int(probe, 1);
        *like = (tb_like_rules){.ignores_case = sqlite3_column_int(probe, 0), .matches_blobs = matches_blobs};
        *glob = (tb_like_rules){.is_glob = true, .matches_blobs = matches_blobs};
    }
    if (sqlite3_finalize(probe) != SQLITE_OK)
        return false;
    return tb_sqlite_define(db, "like", 2, 0, like, like_function) &&
           tb_sqlite_define(db, "like", 3, 0, like, like_function) &&
           tb_sqlite_define(db, "glob", 2, 0, glob, like_function);
}
