/* Only whole texts are looked for, unlike in "tool/redact.h". A model can have its own guesses echoed, and would
 * otherwise learn a key byte by byte from which of them vanish. */
#include "rest/credentials.h"

#include "base/encoding.h"

enum { SHORTEST_KEY = 8 };

static tb_str hide_text(tb_arena *arena, tb_str message, tb_str secret)
{
    if (secret.len < SHORTEST_KEY)
        return message;
    tb_buf shown = tb_buf_new(arena, TB_NO_LIMIT);
    tb_str rest = message;
    while (rest.len) {
        const char *found = memmem(rest.data, rest.len, secret.data, secret.len);
        if (!found)
            break;
        size_t start = (size_t)(found - rest.data);
        tb_buf_add(&shown, tb_str_slice(rest, 0, start));
        tb_buf_add_text(&shown, "[hidden]");
        rest = tb_str_from(rest, start + secret.len);
    }
    if (!shown.len)
        return message;
    tb_buf_add(&shown, rest);
    return tb_buf_str(&shown);
}

/* URLs, JSON and HTML all write these as they are. */
static bool is_never_escaped(char c)
{
    return tb_is_word(c) || c == '-' || c == '.';
}

static tb_str hide_value(tb_arena *arena, tb_str message, tb_str value)
{
    if (value.len < SHORTEST_KEY)
        return message;
    tb_buf in_url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_url(&in_url, value, TB_URL_QUERY);
    message = hide_text(arena, message, value);
    message = hide_text(arena, message, tb_buf_str(&in_url));

    /* Its long runs find a token without its "Bearer", and most of a value that the service has escaped. */
    for (size_t start = 0, end = 0; end <= value.len; end++) {
        if (end < value.len && is_never_escaped(value.data[end]))
            continue;
        message = hide_text(arena, message, tb_str_slice(value, start, end));
        start = end + 1;
    }
    return message;
}

tb_str tb_rest_hide_credentials(tb_arena *arena, tb_str message, tb_pairs configured)
{
    const char *const *harmless =
        TB_WORDS("accept", "accept-encoding", "accept-language", "content-type", "user-agent");
    TB_EACH (pair, configured)
        if (tb_words_index(harmless, tb_str_lower(arena, tb_str_of(pair->name))) < 0)
            message = hide_value(arena, message, pair->value);
    return message;
}
