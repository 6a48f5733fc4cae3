#include "drivers/postgres/user_files.h"
#include "postgres_greeting.h"
#include "support.h"

/* The example of RFC 7677. */
#define NONCE "rOprNGfwEbeRWgbNEkqO"
#define FULL_NONCE NONCE "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
#define CHALLENGE "r=" FULL_NONCE ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096"
#define SIGNATURE "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="

static tb_pg_scram new_scram(void)
{
    return (tb_pg_scram){.arena = &test_arena, .user = "user", .nonce = NONCE};
}

TEST(scram_follows_its_specification_and_takes_no_other_signature)
{
    tb_error err = {.arena = &test_arena};
    tb_pg_scram scram = new_scram();
    tb_pg_scram_challenge challenge;
    tb_str proof;
    assert_string_equal(tb_pg_scram_first(&scram).data, "n,,n=user,r=" NONCE);
    CHECK(tb_pg_scram_read_challenge(&scram, TB_STR(CHALLENGE), &challenge, &err), "%s", err.message.data);
    CHECK(tb_pg_scram_prove(&scram, &challenge, "pencil", &proof, &err), "%s", err.message.data);
    assert_string_equal(proof.data, "c=biws,r=" FULL_NONCE ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    assert_true(tb_pg_scram_check_server(&scram, TB_STR(SIGNATURE), &err));

    for (size_t at = 0; at < strlen(SIGNATURE) - 2; at++) { /* the last two hold padding */
        char changed[] = SIGNATURE;
        changed[at] = changed[at] == 'A' ? 'B' : 'A';
        CHECK(!tb_pg_scram_check_server(&scram, tb_str_of(changed), &err), "%s", changed);
        CHECK(!tb_pg_scram_check_server(&scram, (tb_str){SIGNATURE, at}, &err), "cut at %zu", at);
    }
}

TEST(a_challenge_that_is_taken_is_whole_and_ours)
{
    static const char *const parts[][5] = {
        /* The first of each row is right. */
        {"r=" FULL_NONCE, "r=other", "m=x,r=" NONCE, "r=", ""},
        {",s=c2FsdA==", ",s=!", ",t=c2FsdA==", ",", ""},
        {",i=4096", ",i=0", ",i=1000001", ",i=99999999999999999999", ""},
        {"", ",", ",x=y", "x", " "},
    };
    for (int round = 0; round < 2000; round++) {
        tb_buf text = test_buf();
        bool is_right = true;
        for (size_t i = 0; i < TB_COUNT(parts); i++) {
            size_t choice = random_below(2) ? 0 : random_below(TB_COUNT(parts[i]));
            tb_buf_add_text(&text, parts[i][choice]);
            is_right &= choice == 0;
        }
        tb_pg_scram scram = new_scram();
        tb_pg_scram_challenge challenge;
        bool is_taken =
            tb_pg_scram_read_challenge(&scram, tb_buf_str(&text), &challenge, &(tb_error){.arena = &test_arena});
        CHECK(is_taken == is_right, "%s", text.data);
        CHECK(!is_taken || (challenge.iterations == 4096 && tb_str_is(challenge.salt, "salt")), "%s", text.data);
    }
}

static const struct {
    char letter;
    tb_str bytes;
} messages[] = {
    {'o', {"R\0\0\0\x08\0\0\0\0", 9}},                     /* signed in */
    {'p', {"R\0\0\0\x08\0\0\0\3", 9}},                     /* wants the password */
    {'m', {"R\0\0\0\x0c\0\0\0\5salt", 13}},                /* wants MD5 */
    {'s', {"R\0\0\0\x17\0\0\0\x0aSCRAM-SHA-256\0\0", 24}}, /* wants SCRAM */
    {'f', {"R\0\0\0\x0b\0\0\0\x0cv=A", 12}},               /* ends SCRAM */
    {'k',
     {"K\0\0\0\x0c"
      "pid.key.",
      13}},
    {'v',
     {"S\0\0\0\x08"
      "a\0b\0",
      9}},
    {'n', {"N\0\0\0\5\0", 6}},
    {'e', {"E\0\0\0\x09Mno\0\0", 10}},
    {'z', {"Z\0\0\0\5I", 6}},
};

static tb_str conversation(tb_str letters)
{
    tb_buf bytes = test_buf();
    for (size_t i = 0; i < letters.len; i++)
        for (size_t j = 0; j < TB_COUNT(messages); j++)
            if (messages[j].letter == letters.data[i])
                tb_buf_add(&bytes, messages[j].bytes);
    return tb_buf_str(&bytes);
}

/* The grammar n* [pm]? n* o [nkv]* z, for the methods that are allowed. No stand-in can complete SCRAM. */
static bool is_valid_greeting(const char *letters, unsigned methods)
{
    tb_pg_auth_method method = TB_PG_AUTH_NONE;
    letters += strspn(letters, "n");
    if (*letters == 'p' || *letters == 'm')
        method = *letters++ == 'p' ? TB_PG_AUTH_PASSWORD : TB_PG_AUTH_MD5;
    letters += strspn(letters, "n");
    return methods & 1U << method && *letters == 'o' && letters[1 + strspn(letters + 1, "nkv")] == 'z';
}

TEST(only_a_greeting_in_order_signs_in_and_a_refused_method_learns_nothing)
{
    const char *const *pieces = TB_WORDS("o", "p", "m", "s", "f", "k", "v", "n", "e", "z", "oz", "okvz");
    int signed_in = 0;
    for (int round = 0; round < 3000; round++) {
        tb_error err = {.arena = &test_arena};
        tb_str letters = random_text(pieces, 4);
        tb_pg_options options = options_allowing((unsigned)random_bits());
        tb_buf sent = test_buf();
        bool is_in = greet_postgres(conversation(letters), &options, &sent, &err);
        signed_in += is_in;
        CHECK(is_in == is_valid_greeting(letters.data, options.auth_methods), "%s", letters.data);
        bool may_tell =
            options.auth_methods & 1U << TB_PG_AUTH_PASSWORD && letters.data[strspn(letters.data, "n")] == 'p';
        CHECK(has_password(sent) == may_tell, "%s", letters.data);
    }
    assert_true(signed_in > 100);
}

static void add_escaped(tb_buf *line, const char *field, char end)
{
    for (; *field; field++) {
        if (strchr(":\\*#", *field))
            tb_buf_add_char(line, '\\');
        tb_buf_add_char(line, *field);
    }
    tb_buf_add_char(line, end);
}

TEST(the_first_matching_line_of_a_password_file_counts)
{
    const char *const *pieces = TB_WORDS("a", ":", "\\", "*", "#", " ", "é");
    for (int round = 0; round < 2000; round++) {
        const char *key[4], *expected = NULL;
        for (size_t i = 0; i < TB_COUNT(key); i++)
            key[i] = random_text(pieces, 2).data;
        tb_buf file = test_buf();
        tb_buf_add_text(&file, round % 2 ? "\xef\xbb\xbf" : "#*:*:*:*:comment\n\n");
        for (size_t lines = random_below(4); lines; lines--) {
            bool matches = true;
            for (size_t i = 0; i < TB_COUNT(key); i++) {
                const char *field = random_below(4) ? key[i] : random_text(pieces, 2).data;
                bool is_any = random_below(4) == 0;
                matches &= is_any || strcmp(field, key[i]) == 0;
                if (is_any)
                    tb_buf_add_text(&file, "*:");
                else
                    add_escaped(&file, field, ':');
            }
            const char *password = random_text(pieces, 4).data;
            add_escaped(&file, password, round % 3 ? '\r' : ':');
            tb_buf_add_char(&file, '\n');
            if (matches && !expected)
                expected = password;
        }
        const char *found =
            tb_pg_find_password(&test_arena, tb_buf_str(&file), (tb_pg_password_key){key[0], key[1], key[2], key[3]});
        CHECK(found && expected ? strcmp(found, expected) == 0 : found == expected, "%s", file.data);
    }
}

TEST(a_service_reads_the_same_however_its_file_is_saved)
{
    const char *const *noise = TB_WORDS("\n", "# [wanted]\n", "  \t\r\n", " #a=b\r\n");
    const char *const *pieces = TB_WORDS("a", "=", "#", "[wanted]", "x y", "é");
    for (int round = 0; round < 2000; round++) {
        tb_error err = {.arena = &test_arena};
        const char *end = round % 2 ? "\r\n" : " \n";
        tb_buf file = test_buf();
        tb_buf_printf(&file, "%s%s[wanted]%s", round % 3 ? "\xef\xbb\xbf" : "[wanted2]\nnot an entry\n",
                      random_text(noise, 2).data, end);
        tb_names values = {0};
        for (size_t count = random_below(4); count; count--) {
            TB_PUSH(&test_arena, &values, random_text(pieces, 3).data);
            tb_buf_printf(&file, "%s key%s%s%s", random_text(noise, 2).data, round % 5 ? "=" : " = ",
                          values.items[values.count - 1], end);
        }
        tb_buf_add_text(&file, "[wanted]\nsecond=section");
        tb_pg_service service;
        CHECK(tb_pg_find_service(&test_arena, tb_buf_str(&file), "wanted", &service, &err), "%s", file.data);
        CHECK(service.found && service.entries.count == values.count, "%s", file.data);
        for (size_t i = 0; i < values.count; i++) {
            assert_string_equal(service.entries.items[i].name, "key");
            assert_string_equal(service.entries.items[i].value, values.items[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(scram_follows_its_specification_and_takes_no_other_signature),
        RUN(a_challenge_that_is_taken_is_whole_and_ours),
        RUN(only_a_greeting_in_order_signs_in_and_a_refused_method_learns_nothing),
        RUN(the_first_matching_line_of_a_password_file_counts),
        RUN(a_service_reads_the_same_however_its_file_is_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
