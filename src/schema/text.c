#include "schema/text.h"

#include "base/encoding.h"
#include "sql/builtins.h"

/* An enum of all countries would take as much as ten tables. */
enum { MAX_BRIEF_TYPE = 200 };

/* The reserved words of most dialects that people do use as names. */
static const char reserved_words[] =
    " all and as asc by case check column default desc distinct end from group having in index is join key like limit "
    "not null offset on or order primary references select table to union unique user values when where window with ";

/* Whatever a name or a comment holds, it cannot start a line of its own. */
static void write_text(tb_buf *out, tb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        tb_buf_add_char(out, (char)((unsigned char)text.data[i] < ' ' ? ' ' : text.data[i]));
}

static bool needs_quotes(const tb_schema_reader *reader, tb_str name)
{
    if (!name.len || tb_is_digit(name.data[0]))
        return true;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.data[i];
        tb_name_case changed_by = tb_lower(c) == c ? TB_NAMES_RAISED : TB_NAMES_LOWERED;
        if (!tb_is_word(c) || (tb_is_letter(c) && reader->plain_case == changed_by))
            return true;
    }
    return tb_word_list_has(reserved_words, name);
}

void tb_schema_write_identifier(tb_buf *out, const tb_schema_reader *reader, tb_str name)
{
    if (!needs_quotes(reader, name)) {
        tb_buf_add(out, name);
        return;
    }
    char closing = (char)(reader->name_quote == '[' ? ']' : reader->name_quote);
    tb_buf_add_char(out, reader->name_quote);
    for (size_t i = 0; i < name.len; i++) {
        if (name.data[i] == closing)
            tb_buf_add_char(out, closing);
        write_text(out, tb_str_slice(name, i, i + 1));
    }
    tb_buf_add_char(out, closing);
}

static tb_str written_schema(const tb_schema_table *table)
{
    if (table->table.identity.found_bare)
        return (tb_str){0};
    return table->short_schema.data ? table->short_schema : table->table.identity.name.schema;
}

tb_str tb_schema_path(tb_arena *arena, const tb_schema_table *table)
{
    return tb_sql_name_text(arena, (tb_sql_name){written_schema(table), table->table.identity.name.name});
}

void tb_schema_write_name(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table)
{
    tb_str schema = written_schema(table);
    const char *dot = schema.len && reader->schemas_are_paths ? memrchr(schema.data, '.', schema.len) : NULL;
    if (dot) {
        size_t length = (size_t)(dot - schema.data);
        tb_schema_write_identifier(out, reader, tb_str_slice(schema, 0, length));
        tb_buf_add_char(out, '.');
        schema = tb_str_from(schema, length + 1);
    }
    if (schema.len) {
        tb_schema_write_identifier(out, reader, schema);
        tb_buf_add_char(out, '.');
    }
    tb_schema_write_identifier(out, reader, table->table.identity.name.name);
}

static void write_heading(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table)
{
    tb_schema_write_name(out, reader, table);
    const char *separator = " (";
    if (!tb_str_is(table->kind, "table")) {
        tb_buf_printf(out, "%s%.*s", separator, TB_STR_ARG(table->kind));
        separator = ", ";
    }
    if (table->note.len) {
        tb_buf_printf(out, "%s%.*s", separator, TB_STR_ARG(table->note));
        separator = ", ";
    }
    if (table->rows >= 0) {
        tb_buf_printf(out, "%s~%lld row%s", separator, (long long)table->rows, table->rows == 1 ? "" : "s");
        separator = ", ";
    }
    if (*separator == ',')
        tb_buf_add_char(out, ')');
}

/* Keys */

static const tb_schema_key *primary_key_of(const tb_schema_table *table)
{
    TB_EACH (key, table->keys)
        if (tb_str_is(key->kind, TB_PRIMARY_KEY))
            return key;
    return NULL;
}

static bool has_part(const tb_schema_key *key, tb_str column)
{
    TB_EACH (part, key->parts)
        if (tb_str_equal(part->column, column))
            return true;
    return false;
}

static bool targets_primary_key(const tb_schema_key *key)
{
    const tb_schema_key *primary = primary_key_of(key->target_table);
    return primary && primary->parts.count == 1 && key->parts.count == 1 &&
           tb_str_equal(primary->parts.items[0].column, key->parts.items[0].target_column);
}

static void write_parts(tb_buf *out, const tb_schema_reader *reader, const tb_schema_key *key, bool of_target)
{
    TB_EACH (part, key->parts) {
        tb_buf_add_text(out, part == key->parts.items ? "(" : ", ");
        if (part->column.data)
            tb_schema_write_identifier(out, reader, of_target ? part->target_column : part->column);
        else
            write_text(out, part->expression);
    }
    tb_buf_add_char(out, ')');
}

static void write_target(tb_buf *out, const tb_schema_reader *reader, const tb_schema_key *key)
{
    tb_buf_add_text(out, " -> ");
    tb_schema_write_name(out, reader, key->target_table);
    if (key->parts.items[0].target_column.data && !targets_primary_key(key))
        write_parts(out, reader, key, true);
}

/* These two kinds are told beside their columns. */
static bool is_told_with_column(const tb_schema_key *key)
{
    return tb_str_is(key->kind, TB_PRIMARY_KEY) || (key->target_table && key->parts.count == 1);
}

static void write_key(tb_buf *out, const tb_schema_reader *reader, const tb_schema_key *key)
{
    if (!key->target_table) {
        tb_buf_printf(out, "%.*s ", TB_STR_ARG(key->kind));
        write_text(out, key->name);
        tb_buf_add_text(out, key->name.len ? " " : "");
    }
    write_parts(out, reader, key, false);
    if (key->target_table)
        write_target(out, reader, key);
}

/* Columns */

static void write_column(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table,
                         const tb_schema_column *column, size_t most_type_bytes)
{
    if (column->outer_column.data)
        write_text(out, column->name);
    else
        tb_schema_write_identifier(out, reader, column->name);
    tb_str type = column->short_type.data ? column->short_type : column->type;
    tb_buf_add_text(out, type.len ? " " : "");
    write_text(out, tb_utf8_clip(type, most_type_bytes));
    tb_buf_add_text(out, type.len > most_type_bytes ? "...)" : "");
    TB_EACH (key, table->keys)
        if (tb_str_is(key->kind, TB_PRIMARY_KEY) && has_part(key, column->name))
            tb_buf_add_text(out, " PK");
    TB_EACH (key, table->keys)
        if (key->target_table && is_told_with_column(key) && has_part(key, column->name))
            write_target(out, reader, key);
}

void tb_schema_write_line(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table)
{
    write_heading(out, reader, table);
    TB_EACH (column, table->columns) {
        if (column->outer_column.data)
            continue;
        tb_buf_add_text(out, column == table->columns.items ? ": " : ", ");
        write_column(out, reader, table, column, MAX_BRIEF_TYPE);
    }
    TB_EACH (key, table->keys)
        if (key->target_table && !is_told_with_column(key)) {
            tb_buf_add_text(out, "; ");
            write_key(out, reader, key);
        }
    tb_buf_add_char(out, '\n');
}

static void end_with_comment(tb_buf *out, tb_str comment)
{
    tb_buf_add_text(out, comment.len ? " -- " : "");
    write_text(out, tb_str_trim(comment));
    tb_buf_add_char(out, '\n');
}

void tb_schema_write_details(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table)
{
    const tb_schema_key *primary = primary_key_of(table);
    write_heading(out, reader, table);
    end_with_comment(out, table->comment);
    TB_EACH (column, table->columns) {
        tb_buf_add_text(out, "  ");
        write_column(out, reader, table, column, TB_NO_LIMIT);
        if (column->is_required && !(primary && has_part(primary, column->name)))
            tb_buf_add_text(out, ", not null");
        tb_buf_add_text(out, column->fallback.len ? ", default " : "");
        write_text(out, column->fallback);
        end_with_comment(out, column->comment);
    }
    TB_EACH (key, table->keys)
        if (!is_told_with_column(key)) {
            tb_buf_add_text(out, "  ");
            write_key(out, reader, key);
            tb_buf_add_char(out, '\n');
        }
}
