#include "config/secret.h"

#include "base/system.h"
#include "config/decode.h"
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

/* A variable's value is always the secret itself, even if it looks like a map. No message shows the keys of a map,
 * since a password that starts with a brace is one. */
static bool read_secret(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_secret *secret = member;
    *secret = (tb_secret){0};
    if (node->kind == TB_NODE_SCALAR)
        return tb_text_field.read(decoder, field, node, (void *)&secret->text);
    const tb_node *path = NULL;
    if (node->kind == TB_NODE_MAP && node->entries.count == 1) {
        secret->file_holds_url = tb_node_get(node, "urlFile") != NULL;
        path = tb_node_get(node, secret->file_holds_url ? "urlFile" : "file");
    }
    if (!tb_node_text(path).len)
        return tb_reject(decoder, node, "\"%s\" must be text, or {file: PATH}", field->key);
    return tb_text_field.read(decoder, field, path, (void *)&secret->file);
}

static bool read_named_secrets(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *map = tb_decode_map(decoder, field, node);
    if (!map)
        return false;
    tb_named_secrets secrets = {0};
    TB_EACH (entry, map->entries) {
        tb_named_secret secret;
        if (tb_text_field.read(decoder, field, entry->key, (void *)&secret.name) &&
            read_secret(decoder, field, entry->value, &secret.value))
            TB_PUSH(decoder->arena, &secrets, secret);
    }
    *(tb_named_secrets *)member = secrets;
    return secrets.count == map->entries.count;
}

#define SECRET_SCHEMA \
    "{\"type\":[\"string\",\"number\",\"boolean\",\"object\"],\"properties\":{\"file\":{\"type\":\"string\"}}," \
    "\"required\":[\"file\"],\"additionalProperties\":false}"

const tb_field_type tb_secret_field = {.read = read_secret, .json_schema = SECRET_SCHEMA};
const tb_field_type tb_named_secrets_field = {
    .read = read_named_secrets,
    .json_schema = "{\"type\":\"object\",\"additionalProperties\":" SECRET_SCHEMA "}",
};
