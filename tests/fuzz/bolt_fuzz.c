/* The input is a server's messages, one value, ArcadeDB's answer to SQL, a statement, and a URI. */
#include "base/json.h"
#include "drivers/neo4j/arcade_answer.h"
#include "drivers/neo4j/packstream.h"
#include "drivers/neo4j/reads.h"
#include "drivers/neo4j/uri.h"
#include "drivers/neo4j/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static tb_input input;
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_str text = {(const char *)bytes, size};
    tb_result result;
    tb_result_init(&result, &arena, (tb_result_options){.ceiling = 1 << 16});

    input.unread = text;
    tb_bolt_reader reader = {.input = &input, .limit = 1 << 16, .result = &result};
    for (tb_bolt_reply reply; tb_bolt_read(&reader, &arena, &reply, &err);)
        tb_cypher_judge_plan(&arena, TB_STR("SHOW"), &reply.body);

    tb_value value;
    tb_packstream_tree_size(text);
    if (tb_packstream_read(&arena, text, NULL, &value, &err) &&
        !tb_json_parse_deep(&arena, tb_json_text(&arena, &value), &err))
        __builtin_trap();

    tb_arcade_answer answer = tb_arcade_answer_new(&arena, &result, 1 << 16);
    tb_arcade_answer_feed(&answer, text, &err);
    tb_arcade_answer_rest(&answer, &err);

    /* Our comment changes no verdict, so it cannot change what the server runs either. */
    bool reads = !tb_cypher_judge_words(&arena, text).objection;
    if (reads != !tb_cypher_judge_words(&arena, tb_cypher_add_comment(&arena, text, "id")).objection)
        __builtin_trap();

    tb_bolt_uri_parse(&arena, text, &(tb_bolt_uri){0}, &err);
    tb_result_end_work(&result);
    tb_arena_release(&arena);
    return 0;
}
