#include "base/clock.h"
#include "base/map.h"
#include "base/spool.h"
#include "base/system.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static tb_error err = {.arena = &test_arena};
static tb_buf cleanup_order;

static void note_cleanup(void *name)
{
    tb_buf_add_text(&cleanup_order, name);
}

TEST(cleanups_run_newest_first_while_memory_lives)
{
    cleanup_order = test_buf();
    tb_arena *owner = tb_alloc_owner(sizeof *owner);
    tb_arena_defer(owner, note_cleanup, (void *)tb_text_copy(owner, "old"));
    tb_arena_defer(owner, note_cleanup, (void *)tb_text_copy(owner, "new "));
    tb_arena_release(owner);
    assert_string_equal(tb_buf_str(&cleanup_order).data, "new old");
}

TEST(vectors_that_grow_in_turn_keep_their_items)
{
    TB_VEC(size_t) vectors[3] = {0};
    for (size_t i = 0; i < 30000; i++)
        TB_PUSH(&test_arena, &vectors[i % 3], i);
    for (size_t i = 0; i < 30000; i++)
        assert_int_equal(vectors[i % 3].items[i / 3], i);
}

TEST(a_buffer_stops_at_its_ceiling)
{
    for (size_t limit = 0; limit < 300; limit++) {
        tb_buf buf = tb_buf_new(&test_arena, limit);
        tb_buf_printf(&buf, "%*s", (int)limit, "");
        assert_true(buf.len == limit && !buf.overflowed);
        tb_buf_printf(&buf, "%d", 1);
        tb_buf_add_char(&buf, 'x');
        assert_true(strlen(tb_buf_str(&buf).data) == limit && buf.overflowed);
    }
}

TEST(a_formatted_text_is_whole_at_any_length)
{
    for (int len = 1; len < 600; len++) {
        tb_str text = tb_format(&test_arena, "%*d", len, 7);
        CHECK(text.len == (size_t)len && strlen(text.data) == text.len && tb_str_ends(text, "7"), "%d bytes", len);
    }
}

TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 500 };
    const char *expected[KEYS] = {0};
    tb_map map = {0};
    for (int round = 0; round < 3000; round++) {
        size_t number = random_below(KEYS);
        tb_str key = tb_format(&test_arena, "%.0zu", number); /* 0 is the empty key */
        assert_ptr_equal(tb_map_get(&map, key), expected[number]);
        assert_ptr_equal(tb_map_put(&test_arena, &map, key, key.data), expected[number]);
        expected[number] = key.data;
    }
}

TEST(text_splits_at_every_separator)
{
    tb_names pieces = {0};
    for (tb_str rest = TB_STR(",a,, b ,"), piece; tb_str_next(&rest, ',', &piece);)
        TB_PUSH(&test_arena, &pieces, tb_str_copy(&test_arena, tb_str_trim(piece)).data);
    assert_string_equal(tb_names_join(&test_arena, pieces, " or "), ", a, , b or ");
}

TEST(only_near_misses_get_a_suggestion)
{
    static const struct {
        const char *word, *nearest;
    } cases[] = {{"prot", "port"}, {"Host", "host"}, {"databse", "database"}, {"xyz", NULL}, {"", NULL}};
    tb_names known = tb_names_of(&test_arena, TB_WORDS("host", "port", "database"));
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        CHECK(tb_str_is(tb_str_of(tb_names_nearest(known, tb_str_of(cases[i].word))), cases[i].nearest), "%s",
              cases[i].word);
}

TEST(an_error_gains_context_and_keeps_its_kind)
{
    assert_false(tb_fail(&err, TB_ERR_TOOL, "cause %d", 1) || tb_wrap(&err, "context %d", 2));
    assert_string_equal(err.message.data, "context 2: cause 1");
    assert_int_equal(err.kind, TB_ERR_TOOL);
}

static bool collect(void *buf, tb_str piece)
{
    tb_buf_add(buf, piece);
    return true;
}

TEST(a_spool_keeps_order_across_its_file)
{
    static tb_spool spool; /* it has to outlive the arena */
    tb_buf written = test_buf(), read = test_buf();
    tb_spool_init(&spool, &test_arena);
    for (int i = 0; i < 3000; i++) {
        tb_str piece = tb_format(&test_arena, "%1000d", i);
        tb_buf_add(&written, piece);
        tb_buf_add(&spool.buf, piece);
        assert_true(tb_spool_settle(&spool, &err) && spool.buf.len < 1 << 20);
    }
    assert_true(tb_spool_read(&spool, collect, &read) && tb_str_equal(tb_buf_str(&read), tb_buf_str(&written)));
    assert_int_equal(tb_spool_size(&spool), written.len);

    tb_spool_clear(&spool);
    setenv("TMPDIR", "no-such-folder", 1);
    tb_buf_add(&spool.buf, tb_buf_str(&written));
    assert_true(!tb_spool_settle(&spool, &err) && tb_str_contains(err.message, "temporary file"));
}

TEST(a_file_is_read_up_to_its_limit)
{
    FILE *file = tb_must(tmpfile());
    assert_true(tb_write_all(fileno(file), tb_format(&test_arena, "%40000s", "")));
    const char *path = tb_format(&test_arena, "/proc/self/fd/%d", fileno(file)).data;
    tb_str contents = {0};
    assert_true(tb_read_file(&test_arena, path, 40000, &contents, &err) && contents.len == 40000);
    assert_true(!tb_read_file(&test_arena, path, 39999, &contents, &err) && tb_str_contains(err.message, "39999"));
    assert_true(!tb_read_file(&test_arena, ".", 10, &contents, &err) && tb_str_contains(err.message, "directory"));
    fclose(file);
}

static void *cancel(void *stop)
{
    ((tb_stop *)stop)->reason = TB_CANCELLED;
    return NULL;
}

TEST(another_thread_ends_a_sleep)
{
    static tb_stop stop;
    assert_true(tb_sleep(1, &stop) && tb_thread_start(cancel, &stop));
    assert_false(tb_sleep(3600 * TB_SECOND, &stop));
}

TEST(a_missing_library_is_named)
{
    assert_true(!tb_library_load("libabsent.so.1", &err) && tb_str_contains(err.message, "libabsent.so.1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(cleanups_run_newest_first_while_memory_lives),
        RUN(vectors_that_grow_in_turn_keep_their_items),
        RUN(a_buffer_stops_at_its_ceiling),
        RUN(a_formatted_text_is_whole_at_any_length),
        RUN(a_map_agrees_with_an_array),
        RUN(text_splits_at_every_separator),
        RUN(only_near_misses_get_a_suggestion),
        RUN(an_error_gains_context_and_keeps_its_kind),
        RUN(a_spool_keeps_order_across_its_file),
        RUN(a_file_is_read_up_to_its_limit),
        RUN(another_thread_ends_a_sleep),
        RUN(a_missing_library_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
