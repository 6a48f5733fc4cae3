#include "sql/reader.h"

#include "sql/builtins.h"

enum { SHOWN_WORD_BYTES = 32 };

const tb_token *tb_sql_peek(const tb_sql_reader *reader, ptrdiff_t offset)
{
    size_t index = reader->at + (size_t)offset; /* before the start, this wraps around */
    return &reader->tokens.items[TB_MIN(index, reader->tokens.count - 1)];
}

bool tb_sql_is_symbol(const tb_sql_reader *reader, ptrdiff_t offset, char symbol)
{
    return tb_token_is_symbol(tb_sql_peek(reader, offset), symbol);
}

/* t.from, or Snowflake's document:from. */
static bool is_warehouse_field(const tb_sql_reader *reader, ptrdiff_t offset)
{
    bool is_path = reader->grammar->family == TB_FAMILY_SNOWFLAKE && tb_sql_is_symbol(reader, offset - 1, ':');
    bool follows_value = tb_token_is_name(tb_sql_peek(reader, offset - 2)) ||
                         tb_sql_is_symbol(reader, offset - 2, ')') || tb_sql_is_symbol(reader, offset - 2, ']');
    return !tb_sql_peek(reader, offset)->spaced && follows_value &&
           (is_path || tb_sql_is_symbol(reader, offset - 1, '.'));
}

/* To MySQL no word is a keyword in `a.b`, however reserved. */
bool tb_sql_is_keyword(const tb_sql_reader *reader, ptrdiff_t offset)
{
    const tb_token *token = tb_sql_peek(reader, offset);
    if (token->kind != TB_TOKEN_WORD || tb_sql_on_sqlite(reader) || reader->grammar->family == TB_FAMILY_TSQL)
        return token->kind == TB_TOKEN_WORD;
    if (tb_sql_on_warehouse(reader))
        return !is_warehouse_field(reader, offset);
    const tb_token *dot = tb_sql_peek(reader, offset + 1), *field = tb_sql_peek(reader, offset + 2);
    if (tb_token_is_symbol(dot, '.') && !dot->spaced && field->kind == TB_TOKEN_WORD && !field->spaced)
        return false;
    return token->spaced || !tb_sql_is_symbol(reader, offset - 1, '.');
}

bool tb_sql_is(const tb_sql_reader *reader, ptrdiff_t offset, const char *keywords)
{
    return tb_sql_is_keyword(reader, offset) && tb_word_list_has(keywords, tb_sql_peek(reader, offset)->text);
}

bool tb_sql_take(tb_sql_reader *reader, const char *keywords)
{
    bool found = tb_sql_is(reader, 0, keywords);
    reader->at += found;
    return found;
}

bool tb_sql_take_symbol(tb_sql_reader *reader, char symbol)
{
    bool found = tb_sql_is_symbol(reader, 0, symbol);
    reader->at += found;
    return found;
}

void tb_sql_obstruct(tb_sql_reader *reader, const char *obstacle)
{
    if (!reader->out->obstacle)
        reader->out->obstacle = obstacle;
}

void tb_sql_classify(tb_sql_reader *reader, tb_statement_kind kind, const char *what)
{
    if (kind > reader->out->kind) {
        reader->out->kind = kind;
        reader->out->what = what;
    }
}

/* As "a DELETE statement". */
static void classify_by_word(tb_sql_reader *reader, tb_statement_kind kind, const tb_token *word)
{
    tb_str name = tb_str_copy(reader->arena, tb_str_slice(word->text, 0, TB_MIN(word->text.len, SHOWN_WORD_BYTES)));
    for (char *c = (char *)name.data; *c; c++)
        *c = (char)(tb_is_letter(*c) ? *c & ~0x20 : '_');
    const char *article = strchr("AEIOU", name.data[0]) ? "an" : "a";
    tb_sql_classify(reader, kind, tb_format(reader->arena, "%s %s statement", article, name.data).data);
}

bool tb_sql_take_command(tb_sql_reader *reader, const tb_sql_command *command)
{
    bool is_known_here = command->families & (1U << reader->grammar->family);
    if (!is_known_here || !tb_sql_is(reader, 0, command->words))
        return false;
    if (command->what)
        tb_sql_classify(reader, command->kind, command->what);
    else
        classify_by_word(reader, command->kind, tb_sql_peek(reader, 0));
    reader->at++;
    return true;
}

void tb_sql_classify_unknown_command(tb_sql_reader *reader)
{
    const tb_token *first = tb_sql_peek(reader, 0);
    if (first->kind == TB_TOKEN_WORD && !tb_token_is_word(first, "with"))
        classify_by_word(reader, TB_STATEMENT_OTHER, first);
    else
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "text that cannot be read as a statement");
}

void tb_sql_skip_if_exists(tb_sql_reader *reader)
{
    if (tb_sql_is(reader, 0, " if ") && tb_sql_is(reader, 1, " not exists "))
        reader->at += tb_sql_is(reader, 1, " not ") ? 3 : 2;
}

ptrdiff_t tb_sql_after_cte_head(const tb_sql_reader *reader, ptrdiff_t offset)
{
    if (!tb_sql_is_name(reader, offset))
        return 0;
    offset++;
    /* The list has to hold only names: to SQLite `with IN (SELECT ...) AS` may be an expression. */
    if (tb_sql_is_symbol(reader, offset, '(')) {
        offset++;
        while (tb_sql_is_name(reader, offset) && tb_sql_is_symbol(reader, offset + 1, ','))
            offset += 2;
        if (!tb_sql_is_name(reader, offset) || !tb_sql_is_symbol(reader, offset + 1, ')'))
            return 0;
        offset += 2;
    }
    return tb_sql_is(reader, offset, " as ") ? offset + 1 : 0;
}

/* SQLite takes a string for a name wherever only a name can stand. */
bool tb_sql_is_name(const tb_sql_reader *reader, ptrdiff_t offset)
{
    const tb_token *token = tb_sql_peek(reader, offset);
    return tb_token_is_name(token) || (tb_sql_on_sqlite(reader) && tb_str_starts(token->text, "'"));
}

tb_str tb_sql_name_at(const tb_sql_reader *reader, ptrdiff_t offset)
{
    return tb_token_unquote(reader->arena, tb_sql_peek(reader, offset));
}

bool tb_sql_take_name(tb_sql_reader *reader, tb_sql_name *name)
{
    bool qualified = tb_sql_is_symbol(reader, 1, '.');
    ptrdiff_t last = qualified ? 2 : 0;
    if (!tb_sql_is_name(reader, 0) || !tb_sql_is_name(reader, last) || tb_sql_is_symbol(reader, last + 1, '.')) {
        tb_sql_obstruct(reader, "a table reference other than name or schema.name");
        return false;
    }
    *name = (tb_sql_name){.schema = qualified ? tb_sql_name_at(reader, 0) : (tb_str){0},
                          .name = tb_sql_name_at(reader, last)};
    reader->at += (size_t)last + 1;
    return true;
}

tb_table_reference *tb_sql_add_table(tb_sql_reader *reader, tb_sql_name table)
{
    tb_table_references *tables = &reader->out->tables;
    if (tables->count == TB_MAX_STATEMENT_TABLES) {
        tb_sql_obstruct(reader, tb_format(reader->arena, "naming more than %d tables", TB_MAX_STATEMENT_TABLES).data);
        tables->count--;
    }
    TB_PUSH(reader->arena, tables, (tb_table_reference){.name = table});
    return &tables->items[tables->count - 1];
}

void tb_sql_add_function(tb_sql_reader *reader, tb_sql_name function)
{
    TB_PUSH(reader->arena, &reader->out->functions, (tb_function_reference){.name = function});
}

void tb_sql_add_unsure_cte(tb_sql_reader *reader, tb_sql_name name)
{
    bool is_noted = tb_map_put(reader->arena, &reader->ctes_read, name.name, reader) != NULL;
    if (!is_noted)
        TB_PUSH(reader->arena, &reader->out->unsure_ctes, (tb_table_reference){.name = name});
}
