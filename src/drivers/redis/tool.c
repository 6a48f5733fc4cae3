/* The redis and valkey tools: lists of commands whose words may be arguments. */
#include "drivers/redis/engine.h"
#include "drivers/redis/falkor.h"
#include "drivers/redis/session.h"
#include "drivers/redis/writes.h"
#include "engine/reply_size.h"
#include "param/decode.h"
#include "tool/fill.h"

typedef struct {
    TB_VEC(tb_names) commands;
    tb_params params;
} tool_config;

static bool read_commands(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tool_config *config = TB_OWNER_OF(member, tool_config, commands);
    const tb_node *list = tb_decode_list(decoder, field, node);
    if (!list)
        return false;
    TB_EACH (item, list->items) {
        tb_names words = {0};
        if (!tb_names_field.read(decoder, field, *item, &words))
            return false;
        if (!words.count)
            return tb_reject(decoder, *item, "a command needs at least one word");
        TB_PUSH(decoder->arena, &config->commands, words);
    }
    return true;
}

static const tb_field_type commands_field = {
    .read = read_commands,
    .json_schema = "{\"type\":\"array\",\"items\":{\"type\":\"array\",\"minItems\":1,"
                   "\"items\":{\"type\":[\"string\",\"number\",\"boolean\"]}}}",
};

static const tb_field fields[] = {
    TB_FIELD_AS(tool_config, commands, "commands", &commands_field, .required = true,
                .doc = "Commands as lists of words. The word $name stands for that argument."),
    TB_FIELD_AS(tool_config, params, "parameters", &tb_params_field, .doc = "The tool's parameters."),
    {0},
};

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    tb_tool_add_params(tool, arena, ((const tool_config *)tool->config)->params);
    return true;
}

/* Leaving an absent word out would move the next one into its place, so only an array may be absent. */
static bool add_word(const tool_config *config, tb_call *call, tb_str word, tb_resp_command *command, tb_error *err)
{
    const tb_param *param = tb_str_starts(word, "$") ? tb_params_find(config->params, tb_str_from(word, 1)) : NULL;
    const tb_value *value = param ? tb_call_argument(call, param->name) : &(tb_value){.type = TB_STRING, .text = word};
    if (value->type == TB_ARRAY) {
        TB_EACH (item, value->array)
            TB_PUSH(call->arena, command, tb_value_as_word(call->arena, item));
    } else if (value->type != TB_NULL) {
        TB_PUSH(call->arena, command, tb_value_as_word(call->arena, value));
    } else if (param && param->type != TB_PARAM_ARRAY) {
        return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" has no value", param->name);
    }
    return true;
}

static bool build_commands(const tool_config *config, tb_call *call, tb_resp_command *commands, tb_error *err)
{
    for (size_t i = 0; i < config->commands.count; i++) {
        TB_EACH (word, config->commands.items[i])
            if (!add_word(config, call, tb_str_of(*word), &commands[i], err))
                return false;
        if (!commands[i].count)
            return tb_fail(err, TB_ERR_TOOL, "the command at index %zu has no words", i);
    }
    return true;
}

static tb_flow add_reply(const tb_tool *tool, tb_call *call, size_t index, tb_resp_reply reply, tb_error *err)
{
    if (reply.is_dropped)
        return tb_result_cut_for_size(&call->result);
    tb_value item = tb_text_value(TB_JSON, reply.text);
    if (reply.is_error) {
        tb_str_skip(&reply.text, tool->type->variant);
        tb_str message = call->redact(call, reply.text);
        item = tb_string(
            tb_format(call->arena, "error from executing command at index %zu: %.*s", index, TB_STR_ARG(message)));
    }
    return tb_result_item(&call->result, &item, err);
}

/* A cap cuts the replies, but every command runs. So they do after a reply that cannot be delivered, once one of them
 * has written. */
static bool run(const tb_tool *tool, void *session, tb_call *call, tb_error *err)
{
    const tool_config *config = tool->config;
    size_t count = config->commands.count, done = 0;
    tb_resp_command *commands = TB_NEW_ARRAY(call->arena, tb_resp_command, count);
    if (!build_commands(config, call, commands, err))
        return false;
    tb_redis_writes writes = {0};
    tb_flow flow = TB_MORE;
    bool answered = true;
    while (done < count && answered && (flow != TB_FAILED || writes.may_have_written)) {
        tb_arena scratch = {0};
        tb_resp_reply reply;
        size_t sent = tb_redis_session_sent(session);
        answered = tb_redis_session_run(session, &scratch, commands + done, count - done, call, &reply, err);
        if (tb_redis_session_sent(session) > sent)
            tb_redis_writes_note(&writes, commands[done].items[0], answered ? &reply : NULL);
        if (!answered)
            tb_error_prefix(err, "unable to execute the command at index %zu", done);
        else if (flow == TB_MORE)
            flow = add_reply(tool, call, done, reply, err);
        done += answered;
        tb_arena_release(&scratch);
    }
    if (tool->annotations.read_only != TB_HINT_TRUE)
        call->result.commit = tb_redis_writes_outcome(&writes, done == count);
    bool complete = tb_redis_session_settle(session);
    if (!answered || flow == TB_FAILED)
        return false;
    if (!complete)
        return tb_fail_open_transaction(err);
    return true;
}

/* The variant is the prefix that upstream's client drops from an error. */
#define TOOL(type, dropped_prefix) \
    &(const tb_tool_type) \
    { \
        .name = (type), .source_types = TB_WORDS(type), .fields = fields, .config_size = sizeof(tool_config), \
        .variant = (dropped_prefix), .prepare = prepare, .run = run \
    }

const tb_driver tb_redis_driver = {
    .engines = (const tb_engine *const[]){&tb_redis_engine, &tb_valkey_engine, &tb_falkor_engine, NULL},
    .tool_types =
        (const tb_tool_type *const[]){TOOL("redis", ""), TOOL("valkey", "ERR "), &tb_falkor_cypher_tool,
                                      &tb_falkor_execute_tool, &tb_falkor_list_tool, &tb_falkor_schema_tool, NULL},
};
