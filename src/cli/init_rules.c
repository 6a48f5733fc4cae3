#include "cli/init_rules.h"

#include "base/map.h"
#include "engine/source.h"
#include "schema/tenancy.h"
#include "schema/text.h"

typedef struct {
    tb_arena *arena;
    const tb_source *source;
    tb_buf out;
    tb_buf *summary;
} writer;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* Tables */

/* Engines differ in whether an entry takes quotes, so this tries each spelling. Absent if none means the table. */
static tb_str entry_for(const writer *self, const tb_schema_table *table)
{
    tb_entry_reader reader = tb_source_entry_reader(self->source, self->arena);
    const tb_table_identity *identity = &table->table.identity;
    tb_buf quoted = tb_buf_new(self->arena, TB_NO_LIMIT);
    tb_schema_write_name(&quoted, self->source->engine->schema, table);
    const tb_str spellings[] = {tb_schema_path(self->arena, table), tb_buf_str(&quoted),
                                tb_sql_name_text(self->arena, identity->name)};
    for (size_t i = 0; i < TB_COUNT(spellings); i++) {
        tb_sql_name name;
        if (reader.syntax->read_name(self->arena, reader.config, spellings[i], &name) && name.name.data &&
            tb_sql_entry_matches(name, identity))
            return spellings[i];
    }
    return (tb_str){0};
}

/* Starts the table's line, as a comment unless it is to be in force. False if it is a comment. */
static bool write_entry(writer *self, const tb_schema_table *table, bool is_in_force, const char *mark)
{
    tb_str entry = entry_for(self, table);
    is_in_force &= entry.data != NULL;
    tb_buf_printf(&self->out, "  %s%s", is_in_force ? "" : "# ", mark);
    tb_starter_write_text(&self->out, entry.data ? entry : tb_schema_path(self->arena, table));
    return is_in_force;
}

static void write_allowed_tables(writer *self, tb_schema_tables tables)
{
    size_t listed = 0;
    tb_buf_add_text(&self->out, "\n# SQL can reach only these. Delete those that a model has no use for.\n"
                                "allowedTables:\n");
    TB_EACH (table, tables) {
        listed += write_entry(self, *table, true, "- ");
        tb_buf_add_char(&self->out, '\n');
    }
    if (!listed) /* or else the field would be null, which is no limit */
        tb_buf_add_text(&self->out, "  []\n");
    tb_buf_printf(self->summary, "It lists %zu table%s.\n", listed, plural(listed));
}

static void write_row_filters(writer *self, const tb_tenancy *tenancy, const char *column)
{
    size_t filtered = 0, undecided = 0;
    tb_buf_printf(&self->out,
                  "\n# SQL can reach only these tables, and in them only the rows of one tenant. Check each condition\n"
                  "# that follows foreign keys: a row whose keys lead to no tenant, or to different tenants, is shown\n"
                  "# to none.\n"
                  "rowFilters:\n");
    TB_EACH (filter, tenancy->filters)
        if (filter->condition.data) {
            filtered += write_entry(self, filter->table, true, "");
            tb_buf_add_text(&self->out, ": ");
            tb_starter_write_text(&self->out, filter->condition);
            tb_buf_add_char(&self->out, '\n');
        }
    if (!filtered) /* or else the field would be null, which is no filter */
        tb_buf_add_text(&self->out, "  {}\n");
    TB_EACH (filter, tenancy->filters)
        if (!filter->condition.data) {
            undecided++;
            if (undecided == 1)
                tb_buf_printf(&self->out,
                              "\n  # Nothing ties these to %s, so they are refused. Give one a condition, or else\n"
                              "  # uncomment it to show all of its rows to every tenant.\n",
                              column);
            write_entry(self, filter->table, false, "");
            tb_buf_add_text(&self->out, ": true\n");
        }
    tb_buf_printf(self->summary, "It filters %zu table%s by %s.\n", filtered, plural(filtered), column);
    if (undecided)
        tb_buf_printf(self->summary, "It refuses %zu more until you decide what the tenants share.\n", undecided);
}

static tb_str tenant_parameter(tb_arena *arena, const tb_tenancy *tenancy, const char *column)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&text,
                    "\n# The application sends this in secureArguments, and the model can neither see nor set it.\n"
                    "# For a client that cannot, replace secure with boundValue or boundHeader.\n"
                    "sessionParameters:\n  - name: ");
    tb_starter_write_text(&text, tb_str_of(column));
    tb_buf_printf(&text, "\n    type: %s\n    description: The tenant who is signed in.\n    secure: true\n",
                  tenancy->is_integer ? "integer" : "string");
    return tb_buf_str(&text);
}

/* Columns */

/* passwordHash and PASSWORD-HASH both become _password_hash. */
static tb_str as_words(tb_arena *arena, tb_str name)
{
    tb_buf words = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_char(&words, '_');
    for (size_t i = 0; i < name.len; i++) {
        char c = name.data[i];
        if (i && tb_lower(c) != c && name.data[i - 1] >= 'a' && name.data[i - 1] <= 'z')
            tb_buf_add_char(&words, '_');
        tb_buf_add_char(&words, (char)(tb_is_word(c) ? tb_lower(c) : '_'));
    }
    return tb_buf_str(&words);
}

static bool ends_in_any(tb_str words, const char *const *endings, size_t *length)
{
    for (; *endings; endings++)
        if (tb_str_ends(words, *endings)) {
            *length = strlen(*endings);
            return true;
        }
    return false;
}

/* The last word tells what a column holds: api_token is a secret, and token_count is not. */
static bool suggests_secret(tb_arena *arena, tb_str name)
{
    static const char *const secrets[] = {"password",
                                          "passwordhash",
                                          "passwd",
                                          "passphrase",
                                          "_passcode",
                                          "_pwd",
                                          "_pass_hash",
                                          "secret",
                                          "_token",
                                          "_salt",
                                          "apikey",
                                          "_api_key",
                                          "_private_key",
                                          "_access_key",
                                          "_otp",
                                          "_totp",
                                          "_credential",
                                          "_credentials",
                                          "_encryption_key",
                                          "_signing_key",
                                          "_session_key",
                                          "_ssn",
                                          "_cvv",
                                          "_cvc",
                                          "_card_number",
                                          "_credit_card",
                                          "_backup_codes",
                                          "_recovery_codes",
                                          "_social_security_number",
                                          NULL};
    static const char *const forms[] = {"_hash",       "_hashed", "_digest", "_encrypted", "_enc",
                                        "_ciphertext", "_key",    "_value",  "_seed",      NULL};
    tb_str words = as_words(arena, name);
    size_t length;
    while (!ends_in_any(words, secrets, &length)) {
        if (!ends_in_any(words, forms, &length))
            return false;
        words.len -= length;
    }
    return true;
}

/* As *.column, which also covers a view of the table, and tables that are added later. */
static tb_names secret_entries(const writer *self, tb_schema_tables tables)
{
    tb_names entries = {0};
    tb_map seen = {0};
    TB_EACH (table, tables)
        TB_EACH (column, (*table)->columns) {
            if (!suggests_secret(self->arena, column->name) || tb_str_contains(column->name, "*"))
                continue;
            tb_str lower = tb_str_lower(self->arena, column->name);
            if (tb_map_get(&seen, lower))
                continue;
            tb_map_put(self->arena, &seen, lower, column);
            tb_buf entry = tb_buf_new(self->arena, TB_NO_LIMIT);
            tb_buf_add_text(&entry, "*.");
            tb_schema_write_identifier(&entry, self->source->engine->schema, column->name);
            TB_PUSH(self->arena, &entries, tb_buf_str(&entry).data);
        }
    tb_names_sort(&entries);
    return entries;
}

static void write_hidden_columns(writer *self, tb_schema_tables tables)
{
    tb_names entries = secret_entries(self, tables);
    bool can_hide = self->source->engine->enforces & TB_ENFORCES_TABLE_RULES;
    if (!entries.count)
        return;
    if (can_hide)
        tb_buf_add_text(
            &self->out,
            "\n# Their names suggest secrets, so these columns do not exist for SQL. Look for others, also\n"
            "# where a view renames one. While any column is hidden, writeMode has to stay blocked.\n"
            "hiddenColumns:\n");
    else
        tb_buf_add_text(&self->out, "\n# Their names suggest secrets, and this type of source cannot hide columns.\n"
                                    "# Take them from the database's user:\n");
    TB_EACH (entry, entries) {
        tb_buf_add_text(&self->out, can_hide ? "  - " : "#   ");
        tb_starter_write_text(&self->out, tb_str_of(*entry));
        tb_buf_add_char(&self->out, '\n');
    }
    tb_buf_printf(self->summary, "It %s what may be secret: %s.\n", can_hide ? "hides" : "cannot hide",
                  tb_names_join(self->arena, entries, " and "));
}

bool tb_write_init_rules(const tb_source *source, tb_schema_tables tables, const char *tenant_column,
                         tb_starter *starter, tb_buf *summary, tb_error *err)
{
    tb_arena *arena = summary->arena;
    writer self = {.arena = arena, .source = source, .out = tb_buf_new(arena, TB_NO_LIMIT), .summary = summary};
    if (tenant_column) {
        tb_tenancy tenancy;
        if (!tb_find_tenancy(arena, source, tables, tenant_column, &tenancy, err))
            return false;
        write_row_filters(&self, &tenancy, tenant_column);
        starter->tool_fields = tenant_parameter(arena, &tenancy, tenant_column);
    } else if (source->engine->enforces & TB_ENFORCES_TABLES) {
        write_allowed_tables(&self, tables);
    }
    write_hidden_columns(&self, tables);
    starter->table_rules = tb_buf_str(&self.out);
    return true;
}
