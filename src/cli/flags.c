#include "cli/flags.h"

#include "base/buf.h"
#include "config/url.h"

#include <errno.h>
#include <inttypes.h>

typedef struct {
    tb_arena *arena;
    tb_names words;
    size_t next;
    tb_options *options;
    tb_names *notices;
    const tb_flag *config_flag;
    tb_error *err;
} parser;

static const tb_flag *flag_named(const tb_command *command, tb_str name)
{
    for (const tb_flag *flag = tb_flags; flag->name; flag++)
        if ((flag->set & command->flag_sets) && tb_str_is(name, flag->name))
            return flag;
    return NULL;
}

static const tb_flag *flag_lettered(const tb_command *command, char letter)
{
    for (const tb_flag *flag = tb_flags; flag->name; flag++)
        if ((flag->set & command->flag_sets) && flag->letter == letter)
            return flag;
    return NULL;
}

tb_names tb_flag_values(tb_arena *arena, const tb_flag *flag)
{
    if (flag->list_values)
        return flag->list_values(arena);
    return flag->choices ? tb_names_of(arena, flag->choices) : (tb_names){0};
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

static tb_str long_name(const char *word)
{
    return (tb_str){word + 2, strcspn(word + 2, "=")};
}

const tb_flag *tb_flag_in_word(const tb_command *command, const char *word)
{
    if (!is_flag(word))
        return NULL;
    return word[1] == '-' ? flag_named(command, long_name(word)) : flag_lettered(command, word[1]);
}

size_t tb_find_command_word(tb_names words)
{
    static const tb_command any_command = {.flag_sets = ~0U};
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++) {
        const char *word = words.items[i];
        if (!is_flag(word))
            return i;
        const tb_flag *flag = tb_flag_in_word(&any_command, word);
        bool holds_value = word[1] == '-' ? strchr(word, '=') != NULL : word[2] != '\0';
        if (!holds_value && !(flag && flag->kind == TB_FLAG_SWITCH))
            i++;
    }
    return words.count;
}

/* Takes one field of a CSV record off `rest`, with its comma. After the last one, `rest` is NULL. */
static bool read_field(const char **rest, tb_buf *field)
{
    const char *at = *rest;
    if (*at == '"') {
        for (at++; at[0] != '"' || at[1] == '"'; at++) {
            if (!*at)
                return false;
            if (*at == '"') /* the first of two, which stand for one */
                at++;
            tb_buf_add_char(field, *at);
        }
        at++; /* the closing one */
    } else {
        tb_str plain = {at, strcspn(at, ",\"")};
        tb_buf_add(field, plain);
        at += plain.len;
    }
    *rest = *at ? at + 1 : NULL;
    return !*at || *at == ',';
}

static bool read_list(tb_arena *arena, const char *text, tb_names *list, tb_error *err)
{
    for (const char *rest = *text ? text : NULL; rest;) {
        tb_buf field = tb_buf_new(arena, TB_NO_LIMIT);
        if (!read_field(&rest, &field))
            return tb_fail(err, TB_ERR_CONFIG, "quotes must enclose a whole item of the list");
        TB_PUSH(arena, list, tb_buf_str(&field).data);
    }
    return true;
}

static bool read_switch(const char *text, bool *out, tb_error *err)
{
    *out = tb_words_index(TB_WORDS("true", "True", "TRUE", "t", "T", "1"), tb_str_of(text)) >= 0;
    if (!*out && tb_words_index(TB_WORDS("false", "False", "FALSE", "f", "F", "0"), tb_str_of(text)) < 0)
        return tb_fail(err, TB_ERR_CONFIG, "it must be true or false");
    return true;
}

/* As in Go, 0x starts a hexadecimal number and 0 an octal one, and underscores may group the digits. */
static bool read_number(tb_arena *arena, const tb_flag *flag, const char *text, int64_t *out, tb_error *err)
{
    tb_buf digits = tb_buf_new(arena, TB_NO_LIMIT);
    for (const char *at = text; *at; at++)
        if (*at != '_' || at == text || !tb_is_digit(at[1]))
            tb_buf_add_char(&digits, *at);
    char *end;
    errno = 0;
    *out = strtoimax(tb_buf_str(&digits).data, &end, 0);
    if (!*text || tb_is_space(*text) || *end || errno)
        return tb_fail(err, TB_ERR_CONFIG, "it must be a whole number");
    if (*out < flag->min)
        return tb_fail(err, TB_ERR_CONFIG, "it must be at least %" PRId64, flag->min);
    if (*out > flag->max)
        return tb_fail(err, TB_ERR_CONFIG, "it must be at most %" PRId64, flag->max);
    return true;
}

static bool read_choice(tb_arena *arena, const tb_flag *flag, const char *text, int *out, tb_error *err)
{
    *out = tb_words_index(flag->choices, tb_str_lower(arena, tb_str_of(text)));
    if (*out < 0)
        return tb_fail(err, TB_ERR_CONFIG, "it must be %s", tb_names_join(arena, tb_flag_values(arena, flag), " or "));
    return true;
}

static bool store(parser *p, const tb_flag *flag, const char *text)
{
    void *member = (char *)p->options + flag->offset;
    switch (flag->kind) {
    case TB_FLAG_SWITCH:
        return read_switch(text, member, p->err);
    case TB_FLAG_LIST:
        return read_list(p->arena, text, member, p->err);
    case TB_FLAG_NUMBER:
        return read_number(p->arena, flag, text, member, p->err);
    case TB_FLAG_CHOICE:
        return read_choice(p->arena, flag, text, member, p->err);
    case TB_FLAG_TEXT:
        *(const char **)member = *text || flag->fallback ? text : NULL;
    }
    return true;
}

/* For a word that a later error would quote as a file's or a tool's name, with any password in it. */
static bool check_is_no_url(parser *p, const char *word)
{
    tb_str rest;
    if (tb_url_scheme(p->arena, tb_str_of(word), &rest).len > 1 && tb_str_starts(rest, "//")) /* C://x is a path */
        return tb_fail(p->err, TB_ERR_CONFIG, "a database's URL goes after --database, or after init");
    return true;
}

/* For a word that a later error would quote as a command's or a tool's name, with any secure value in it. */
static bool check_is_no_json(parser *p, const char *word)
{
    if (tb_str_starts(tb_str_trim(tb_str_of(word)), "{"))
        return tb_fail(p->err, TB_ERR_CONFIG, "the JSON goes after the tool's name: toolbox invoke TOOL JSON");
    return true;
}

/* `text` is the value that came in the flag's own word, or NULL. */
static bool take_flag(parser *p, const tb_flag *flag, const char *text)
{
    if (!text && flag->kind == TB_FLAG_SWITCH)
        text = "true";
    else if (!text && p->next == p->words.count)
        return tb_fail(p->err, TB_ERR_CONFIG, "flag needs an argument: --%s", flag->name);
    else if (!text)
        text = p->words.items[p->next++];

    if (flag->replaced_by)
        TB_PUSH(
            p->arena, p->notices,
            tb_format(p->arena, "Flag --%s has been deprecated, please use --%s instead", flag->name, flag->replaced_by)
                .data);
    if (flag->names_config) {
        if (p->config_flag && p->config_flag != flag)
            return tb_fail(p->err, TB_ERR_CONFIG, "--%s and --%s cannot be used together", p->config_flag->name,
                           flag->name);
        if (!check_is_no_url(p, text))
            return false;
        p->config_flag = flag;
    }
    if (!store(p, flag, text))
        return tb_wrap(p->err, "invalid argument \"%s\" for \"--%s\" flag", text, flag->name);
    return true;
}

static const char *suggestion(tb_arena *arena, tb_names candidates, tb_str word, const char *dashes)
{
    const char *nearest = tb_names_nearest(candidates, word);
    return nearest ? tb_format(arena, "; did you mean %s%s?", dashes, nearest).data : "";
}

static bool take_long_flag(parser *p, const char *word)
{
    const tb_flag *flag = tb_flag_in_word(p->options->command, word);
    const char *equals = strchr(word, '=');
    if (flag)
        return take_flag(p, flag, equals ? equals + 1 : NULL);

    tb_names known = {0};
    for (flag = tb_flags; flag->name; flag++)
        if (tb_flag_is_listed(flag, p->options->command->flag_sets))
            TB_PUSH(p->arena, &known, flag->name);
    return tb_fail(p->err, TB_ERR_CONFIG, "unknown flag: --%.*s%s", TB_STR_ARG(long_name(word)),
                   suggestion(p->arena, known, long_name(word), "--"));
}

/* Switches may share a word, and the first flag with a value takes the rest of it: -hp5000, -p=5000. */
static bool take_short_flags(parser *p, const char *word)
{
    int shown_len = (int)strcspn(word, "="); /* a long flag with one dash too few may have a secret after it */
    for (const char *at = word + 1; *at; at++) {
        const tb_flag *flag = flag_lettered(p->options->command, *at);
        if (!flag)
            return tb_fail(p->err, TB_ERR_CONFIG, "unknown shorthand flag: '%c' in %.*s", *at, shown_len, word);
        if (at[1] == '=' && at[2])
            return take_flag(p, flag, at + 2);
        if (flag->kind != TB_FLAG_SWITCH)
            return take_flag(p, flag, at[1] ? at + 1 : NULL);
        if (!take_flag(p, flag, NULL))
            return false;
    }
    return true;
}

/* For a word that has no place on the command line. */
static const char *file_advice(const char *word)
{
    bool is_yaml = tb_str_ends(tb_str_of(word), ".yaml") || tb_str_ends(tb_str_of(word), ".yml");
    return is_yaml ? "; a configuration file goes after --config" : "";
}

static bool choose_command(parser *p, const char *word)
{
    const tb_command *command = tb_command_named(word);
    if (command) {
        p->options->command = command;
        return true;
    }
    if (!check_is_no_url(p, word) || !check_is_no_json(p, word))
        return false;
    tb_names known = {0};
    for (command = tb_commands; command->name; command++)
        if (tb_command_is_listed(command))
            TB_PUSH(p->arena, &known, command->name);
    return tb_fail(p->err, TB_ERR_CONFIG, "unknown command \"%s\" for \"toolbox\"%s%s", word,
                   suggestion(p->arena, known, tb_str_of(word), ""), file_advice(word));
}

/* An extra argument is not quoted: it may be a piece of some JSON that holds a secret. */
static bool check_arguments(const tb_options *options, tb_error *err)
{
    const tb_command *command = options->command;
    size_t count = options->arguments.count;
    if (options->help || (count >= command->min_arguments && count <= command->max_arguments))
        return true;
    return tb_fail(err, TB_ERR_CONFIG, "too %s arguments: %s takes %s%s",
                   count < command->min_arguments ? "few" : "many", *command->name ? command->name : "toolbox",
                   command->usage ? command->usage : "none",
                   count ? file_advice(options->arguments.items[count - 1]) : "");
}

static bool take_flags_in_word(parser *p, const char *word)
{
    if (word[1] == '-')
        return take_long_flag(p, word);
    return take_short_flags(p, word);
}

bool tb_parse_command_line(tb_arena *arena, tb_names words, tb_options *options, tb_names *notices, tb_error *err)
{
    *options = (tb_options){.command = tb_commands};
    parser p = {.arena = arena, .words = words, .options = options, .notices = notices, .err = err};
    for (const tb_flag *flag = tb_flags; flag->name; flag++)
        if (flag->fallback)
            store(&p, flag, flag->fallback);

    size_t command_word = tb_find_command_word(words);
    if (command_word < words.count && !choose_command(&p, words.items[command_word]))
        return false;

    bool flags_ended = false;
    while (p.next < words.count) {
        size_t index = p.next++;
        const char *word = words.items[index];
        if (index == command_word)
            continue;
        if (flags_ended || !is_flag(word))
            TB_PUSH(arena, &options->arguments, word);
        else if (strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!take_flags_in_word(&p, word))
            return false;
    }
    if (options->command->flag_sets & TB_FLAGS_FILES)
        TB_EACH (argument, options->arguments)
            if (!check_is_no_url(&p, *argument))
                return false;
    bool names_tool = (options->command->flag_sets & TB_FLAGS_INVOKE) && options->arguments.count;
    if (names_tool && !check_is_no_json(&p, options->arguments.items[0]))
        return false;
    return check_arguments(options, err);
}
