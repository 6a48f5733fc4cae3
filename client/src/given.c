#include "given.h"

#include "base/encoding.h"
#include "base/json.h"
#include "net/http_client.h"

struct tbx_slot {
    tb_arena *arena;
    const char *text, *json;
};

static const char *const nouns[] = {
    [TBC_PARAM] = "parameter",
    [TBC_SECURE] = "secure parameter",
    [TBC_TOKEN] = "token",
    [TBC_HEADER] = "header",
};

void tbx_slot_text(tbx_slot *out, const char *text)
{
    if (out)
        *out = (tbx_slot){out->arena, .text = tb_text_copy(out->arena, text)};
}

void tbx_slot_json(tbx_slot *out, const char *json)
{
    if (out)
        *out = (tbx_slot){out->arena, .json = tb_text_copy(out->arena, json)};
}

static bool is_sent_as_header(tbc_role role)
{
    return role == TBC_TOKEN || role == TBC_HEADER;
}

static bool has_control_character(tb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (((unsigned char)text.data[i] < ' ' && text.data[i] != '\t') || text.data[i] == 0x7f)
            return true;
    return false;
}

/* Returns what is wrong with the answer, or NULL. */
static const char *read_slot(const tbx_slot *slot, tbc_role role, tb_value *value)
{
    tb_error cause = {.arena = slot->arena};
    if (slot->json) {
        const tb_value *parsed = tb_json_parse(slot->arena, tb_str_of(slot->json), &cause);
        if (!parsed)
            return cause.message.data;
        *value = *parsed;
    } else if (slot->text) {
        *value = tb_string(tb_str_of(slot->text));
        if (!tb_utf8_is_valid(value->text)) /* mending it could make two tenants' names the same */
            return "the text is not UTF-8";
    } else {
        return "its getter gave no answer";
    }
    if (!is_sent_as_header(role))
        return NULL;
    if (value->type != TB_STRING)
        return "it is not a string";
    return has_control_character(value->text) ? "it has a line break or another control character" : NULL;
}

const tb_value *tbc_resolve(tb_arena *arena, const tbx_value *given, tbc_role role, tbx_error *err)
{
    tbx_slot slot = {arena, given->text, given->json};
    tb_value *value = TB_NEW(arena, tb_value);
    bool answered = true;
    if (given->get)
        answered = given->get(given->ctx, &slot);
    const char *fault = answered ? read_slot(&slot, role, value) : "its getter failed";
    if (!fault)
        return value;
    tbc_fail(err, given->get ? TBX_GETTER : TBX_USAGE, "no usable value for %s '%s': %s", nouns[role], given->name,
             fault);
    return NULL;
}

static bool check_name(tb_arena *arena, const tbx_value *list, const tbx_value *given, tbc_role role, tbx_error *err)
{
    const char *const *reserved = TB_WORDS("content-length", "content-type", "transfer-encoding", "mcp-method",
                                           "mcp-name", "mcp-protocol-version", "mcp-session-id");
    tb_str name = tb_str_of(given->name);
    if (is_sent_as_header(role) && !tb_http_is_token(given->name))
        return tbc_fail(err, TBX_USAGE, "a %s's name is empty or has a character that HTTP does not allow",
                        nouns[role]);
    if (role == TBC_HEADER && tb_words_index(reserved, tb_str_lower(arena, name)) >= 0)
        return tbc_fail(err, TBX_USAGE, "header '%s' is set by the library", given->name);
    for (const tbx_value *earlier = list; earlier < given; earlier++)
        if (is_sent_as_header(role) ? tb_str_is_nocase(name, earlier->name) : tb_str_is(name, earlier->name))
            return tbc_fail(err, TBX_USAGE, "%s '%s' is given twice", nouns[role], given->name);
    return true;
}

static bool check_list(tb_arena *arena, const tbx_value *list, tbc_role role, tbx_error *err)
{
    for (const tbx_value *given = list; given; given++) {
        int forms = !!given->text + !!given->json + !!given->get;
        if (!given->name && !forms)
            break;
        if (!given->name) /* taking this for the end would drop the rest in silence */
            return tbc_fail(err, TBX_USAGE, "a %s has no name", nouns[role]);
        if (!check_name(arena, list, given, role, err))
            return false;
        if (forms != 1)
            return tbc_fail(err, TBX_USAGE, "%s '%s' needs exactly one of text, json and get", nouns[role],
                            given->name);
        if (!given->get && !tbc_resolve(arena, given, role, err))
            return false;
    }
    return true;
}

bool tbc_givens_check(const tbx_value *list, tbc_role role, tbx_error *err)
{
    tb_arena scratch = {0};
    bool ok = check_list(&scratch, list, role, err);
    tb_arena_release(&scratch);
    return ok;
}

void tbc_givens_add(tb_arena *arena, tbc_givens *givens, const tbx_value *given)
{
    TB_PUSH(arena, givens,
            (tbx_value){tb_text_copy(arena, given->name), tb_text_copy(arena, given->text),
                        tb_text_copy(arena, given->json), given->get, given->ctx});
}

const tbx_value *tbc_givens_find(const tbc_givens *givens, tb_str name)
{
    TB_EACH (given, *givens)
        if (tb_str_is(name, given->name))
            return given;
    return NULL;
}

const char *tbc_token_header(tb_arena *arena, const char *service)
{
    return tb_format(arena, "%s_token", service).data;
}
