#include "config/secret.h"

#include "base/system.h"
#include "config/url.h"

enum { MAX_SECRET_BYTES = 64 << 10 };

static bool read_secret_file(tb_arena *arena, const char *path, const char **text, tb_error *err)
{
    tb_str contents;
    if (!tb_read_file(arena, path, MAX_SECRET_BYTES, &contents, err))
        return false;
    tb_str_skip(&contents, "\xef\xbb\xbf");
    while (tb_str_ends(contents, "\n") || tb_str_ends(contents, "\r"))
        contents.len--;
    if (!contents.len)
        return tb_fail(err, TB_ERR_CONFIG, "the secret's file \"%s\" is empty", path);
    if (tb_str_has_nul(contents))
        return tb_fail(err, TB_ERR_CONFIG, "the secret's file \"%s\" has a NUL character; save it as UTF-8", path);
    *text = tb_str_copy(arena, contents).data;
    return true;
}

static bool take_password_of_url(tb_arena *arena, const char *path, const char **text, tb_error *err)
{
    tb_str rest;
    tb_url url;
    tb_url_scheme(arena, tb_str_trim(tb_str_of(*text)), &rest);
    if (!tb_url_parse(arena, rest, &url, err))
        return tb_wrap(err, "\"%s\"", path);
    const char *in_query = tb_pairs_get(url.query, "password").data;
    *text = in_query ? in_query : url.password;
    return true;
}

bool tb_secret_read(const tb_secret *secret, tb_arena *arena, const char **text, tb_error *err)
{
    *text = secret->text;
    if (!secret->file)
        return true;
    bool ok = read_secret_file(arena, secret->file, text, err);
    if (ok && secret->file_holds_url)
        ok = take_password_of_url(arena, secret->file, text, err);
    if (!ok)
        err->kind = TB_ERR_TOOL;
    return ok;
}

bool tb_secrets_read(tb_named_secrets secrets, tb_arena *arena, tb_pairs *pairs, tb_error *err)
{
    *pairs = (tb_pairs){0};
    TB_EACH (secret, secrets) {
        const char *text;
        if (!tb_secret_read(&secret->value, arena, &text, err))
            return false;
        TB_PUSH(arena, pairs, (tb_pair){secret->name, tb_str_of(text)});
    }
    return true;
}
