/* The input is a server's side of the start-up, and also a SCRAM message. A method that is ruled out gets no password,
 * and no input passes for a server that knows it. */
#include "../unit/postgres_greeting.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_str input = {(const char *)bytes, TB_MIN(size, 4096)};
    bool only_scram = size % 2;
    tb_pg_options options = options_allowing(only_scram ? 1U << TB_PG_AUTH_SCRAM : ~0U);
    tb_buf sent = tb_buf_new(&arena, TB_NO_LIMIT);
    bool is_in = greet_postgres(input, &options, &sent, &err);
    if (only_scram && (is_in || has_password(sent)))
        __builtin_trap();

    tb_pg_scram scram = {.arena = &arena, .user = "", .nonce = "n"};
    tb_pg_scram_challenge challenge;
    if (tb_pg_scram_read_challenge(&scram, input, &challenge, &err) &&
        (!tb_str_starts(input, "r=n") || challenge.iterations < 1 || challenge.iterations > TB_PG_SCRAM_MAX_ITERATIONS))
        __builtin_trap();
    tb_pg_scram_check_server(&scram, input, &err);
    tb_arena_release(&arena);
    return 0;
}
