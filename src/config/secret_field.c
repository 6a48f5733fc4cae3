/* The readers of tb_secret and tb_named_secrets members. */
#include "config/decode.h"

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
