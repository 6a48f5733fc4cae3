#include "drivers/looker/functions.h"

#include "os/file.h"

#include <stdlib.h>

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* Models like to put quotes around a filter's name or value. */
static bool without_quotes(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    tb_str text = tb_as_str(&args[0]);
    bool is_quoted = text.len >= 2 && is_one_of(text.data[0], "'\"") && text.data[text.len - 1] == text.data[0];
    *out = is_quoted ? tb_string(tb_str_slice(text, 1, text.len - 1)) : args[0];
    return true;
}

/* Puts a caret before each character that a filter reads as an operator, unless it has one. */
static bool escape_filter(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    static const char operators[] = "_%,^";
    tb_str text = tb_as_str(&args[0]);
    tb_buf escaped = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    for (size_t i = 0; i < text.len; i++) {
        bool is_escape = text.data[i] == '^' && i + 1 < text.len && is_one_of(text.data[i + 1], operators);
        if (is_escape)
            i++; /* the caret is written anew */
        if (is_one_of(text.data[i], operators))
            tb_buf_add_char(&escaped, '^');
        tb_buf_add_char(&escaped, text.data[i]);
    }
    *out = text.len ? tb_string(tb_buf_str(&escaped)) : args[0];
    return true;
}

/* A search term as a pattern for matches(). % and _ are wildcards, and a term without % may stand anywhere. */
static bool search_pattern(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str term = tb_expr_text(evaluation->arena, &args[0]);
    const char *edge = tb_str_contains(term, "%") ? "" : ".*";
    tb_buf pattern = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    tb_buf_printf(&pattern, "(?is)%s", edge);
    for (size_t i = 0; i < term.len; i++) {
        char c = term.data[i];
        if (c == '%' || c == '_')
            tb_buf_add_text(&pattern, c == '%' ? ".*" : ".");
        else
            tb_buf_printf(&pattern, "%s%c", is_one_of(c, "\\.+*?()|[]{}^$") ? "\\" : "", c);
    }
    tb_buf_add_text(&pattern, edge);
    *out = tb_string(tb_buf_str(&pattern));
    return true;
}

static size_t word_end(tb_str text, size_t at)
{
    while (at < text.len && tb_is_word(text.data[at]))
        at++;
    return at;
}

/* Each view.field in a text. */
static bool field_names(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str text = tb_as_str(&args[0]);
    *out = tb_array();
    for (size_t start = 0, end; start < text.len; start = end + 1) {
        size_t dot = word_end(text, start);
        end = dot > start && dot < text.len && text.data[dot] == '.' ? word_end(text, dot + 1) : dot;
        if (end > dot + 1)
            tb_array_add(evaluation->arena, out, tb_string(tb_str_slice(text, start, end)));
    }
    return true;
}

/* A pivoted cell holds one more cell for each of the pivot's values. */
static tb_value cell_without_links(tb_arena *arena, const tb_value *cell)
{
    if (cell->type != TB_OBJECT)
        return *cell;
    tb_value kept = tb_object();
    TB_EACH (member, cell->object) {
        if (tb_str_is(member->key, "links") || tb_str_is(member->key, "filterable_value"))
            continue;
        tb_value inner = tb_str_is(member->key, "value") ? member->value : cell_without_links(arena, &member->value);
        TB_PUSH(arena, &kept.object, (tb_member){member->key, inner});
    }
    return kept;
}

/* For a row in the json_detail format. */
static bool without_links(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = args[0];
    if (args[0].type != TB_OBJECT)
        return true;
    *out = tb_object();
    TB_EACH (cell, args[0].object)
        TB_PUSH(evaluation->arena, &out->object,
                (tb_member){cell->key, cell_without_links(evaluation->arena, &cell->value)});
    return true;
}

static tb_value tidied(tb_arena *arena, tb_str key, const tb_value *value)
{
    const char *const *free_maps = TB_WORDS("vis_config", "filters", "filter_config", "ui_config", "params");
    tb_value made = *value;
    if (value->type == TB_STRING && tb_str_ends(key, "_at") && tb_str_ends(value->text, "+00:00")) {
        int length = (int)(value->text.len - strlen("+00:00"));
        made.text = tb_shortest_time(arena, tb_format(arena, "%.*sZ", length, value->text.data));
    } else if (value->type == TB_ARRAY) {
        made = tb_array();
        TB_EACH (item, value->array)
            tb_array_add(arena, &made, tidied(arena, key, item));
    } else if (value->type == TB_OBJECT && tb_words_index(free_maps, key) < 0) {
        made = tb_object();
        TB_EACH (member, value->object)
            if (member->value.type != TB_NULL)
                TB_PUSH(arena, &made.object, (tb_member){member->key, tidied(arena, member->key, &member->value)});
    }
    return made;
}

/* A reply as upstream prints it, through the structs of Looker's SDK: without its many nulls, and with short times. */
static bool tidy(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tidied(evaluation->arena, TB_STR(""), &args[0]);
    return true;
}

/* The name of the process's time zone, as far as it has one. */
static bool local_zone(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)args;
    tb_str name = tb_str_of(getenv("TZ"));
    tb_str_skip(&name, ":");
    char path[TB_PATH_SIZE];
    if (TB_HAS_UNIX_FOLDERS && (!name.data || tb_str_starts(name, "/"))) {
        bool is_found = tb_path_resolve(name.data ? name.data : "/etc/localtime", path);
        const char *folder = is_found ? strstr(path, "/zoneinfo") : NULL;
        const char *slash = folder ? strchr(folder + 1, '/') : NULL;
        name = tb_str_of(slash ? slash + 1 : NULL);
    }
    *out = tb_string(name.len ? tb_str_copy(evaluation->arena, name) : TB_STR("Etc/UTC"));
    return true;
}

const tb_expr_function tb_looker_functions[] = {
    {"without_quotes", 1, 1, without_quotes},
    {"escape_filter", 1, 1, escape_filter},
    {"search_pattern", 1, 1, search_pattern},
    {"field_names", 1, 1, field_names},
    {"without_links", 1, 1, without_links},
    {"tidy", 1, 1, tidy},
    {"local_zone", 0, 0, local_zone},
    {"keep_workspace", 1, 1, tb_looker_keep_workspace},
    {"credentials", 0, 0, tb_looker_credentials},
    {0},
};
