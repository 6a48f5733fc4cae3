#include "drivers/bigquery/facts.h"

#include "base/encoding.h"
#include "drivers/bigquery/dry_run.h"
#include "drivers/bigquery/names.h"

enum { MAX_NAMES = 10000, SHOWN_WORD_BYTES = 40 };

/* Each costs a request. */
enum { MAX_DESCRIBED_TABLES = 100, MAX_DOUBTED_DATASETS = 16, MAX_FOUND_TABLES = 20, MAX_SEARCHED_DATASETS = 100 };

/* A reference's hint points at one of these. */
static const tb_googlesql_meaning meanings[] = {TB_GOOGLESQL_TABLE, TB_GOOGLESQL_TABLE_OR_COLUMN,
                                                TB_GOOGLESQL_TABLE_OR_ALIAS, TB_GOOGLESQL_ARRAY};

static tb_googlesql_meaning meaning_of(const tb_table_reference *reference)
{
    return reference->hint ? *(const tb_googlesql_meaning *)reference->hint : TB_GOOGLESQL_TABLE;
}

/* The text */

static void add_reference(const bq_client *client, const tb_googlesql_reference *found, tb_statement *statement)
{
    tb_arena *arena = client->arena;
    tb_table_identity identity = tb_bq_identify(arena, client->source, found->name);
    tb_sql_name written = identity.name;
    if (!found->name.project.data)
        written.schema = tb_str_from(written.schema, client->source->project.len + 1);
    if (found->meaning == TB_GOOGLESQL_ROUTINE) {
        TB_PUSH(arena, &statement->functions, (tb_function_reference){.name = written, .identity = identity});
        return;
    }
    tb_table_reference reference = {.name = written, .hint = &meanings[found->meaning], .table.identity = identity};
    if (found->meaning == TB_GOOGLESQL_TABLE || found->meaning == TB_GOOGLESQL_TABLE_OR_COLUMN)
        reference.span = found->span;
    TB_PUSH(arena, &statement->tables, reference);
}

static void tell_kind(tb_arena *arena, const tb_googlesql_findings *findings, tb_statement *statement)
{
    tb_token first = tb_lexer_next(&(tb_lexer){.dialect = statement->dialect, .sql = statement->text});
    bool opens_query = tb_token_is_any(&first, TB_WORDS("SELECT", "WITH", "FROM")) || tb_token_is_symbol(&first, '(');
    bool is_query = opens_query && findings->statements == 1 && !findings->lasting;
    statement->kind = is_query ? TB_STATEMENT_READ : TB_STATEMENT_OTHER;
    if (findings->statements != 1)
        statement->what = findings->statements ? "more than one statement" : "an empty statement";
    else if (opens_query)
        statement->what = is_query ? "a query" : "a query that writes";
    else
        statement->what =
            tb_format(arena, "a %.*s statement", TB_STR_ARG(tb_utf8_clip(first.text, SHOWN_WORD_BYTES))).data;
}

static bool take_findings(const bq_client *client, tb_arena *scratch, const tb_googlesql_findings *findings,
                          bool wants_every_mention, tb_statement *statement, tb_error *err)
{
    tell_kind(client->arena, findings, statement);
    statement->reaches_others = tb_text_copy(client->arena, findings->unconfined);
    statement->has_bare_tables = findings->has_bare_tables;
    if (findings->has_dotted_alias) /* it could stand in for the table of a subquery of ours */
        statement->obstacle = "a CTE or an alias with a dot in its name";
    tb_map seen[TB_GOOGLESQL_ROUTINE + 1] = {0};
    TB_EACH (found, findings->references) {
        if (!wants_every_mention) {
            bool is_repeated = tb_map_put(scratch, &seen[found->meaning], found->span, found) != NULL;
            if (is_repeated)
                continue;
        }
        if (statement->tables.count + statement->functions.count == MAX_NAMES)
            return tb_fail(err, TB_ERR_REFUSED, "SQL that names more than %d tables and routines is not allowed",
                           MAX_NAMES);
        add_reference(client, found, statement);
    }
    return true;
}

bool tb_bq_analyze(const bq_client *client, tb_str text, bool wants_every_mention, tb_statement *statement,
                   tb_error *err)
{
    *statement =
        (tb_statement){.text = text, .dialect = &tb_googlesql_dialect, .aliases_fold_case = true, .plannable = text};
    tb_arena scratch = {0}; /* the tokens can be many */
    tb_googlesql_findings findings;
    bool ok = tb_googlesql_scan(&scratch, text, &findings, err);
    if (ok)
        ok = take_findings(client, &scratch, &findings, wants_every_mention, statement, err);
    tb_arena_release(&scratch);
    return ok;
}

/* The catalogue */

typedef struct {
    bq_catalogue *catalogue;
    const bq_client *client;
    const tb_statement *statement;
    tb_error *err;

    tb_map described, doubted_datasets;
    tb_map *column_names; /* in lower case; made when they are first needed */
} resolution;

static bool describe(resolution *self, tb_table_reference *reference)
{
    tb_str key = tb_sql_name_text(self->client->arena, reference->table.identity.name);
    tb_table *table = tb_map_get(&self->described, key);
    if (!table) {
        if (self->described.count >= MAX_DESCRIBED_TABLES)
            return tb_fail(self->err, TB_ERR_REFUSED,
                           "a statement that reads more than %d different tables is not allowed", MAX_DESCRIBED_TABLES);
        table = TB_NEW(self->client->arena, tb_table);
        table->identity = reference->table.identity;
        if (!tb_bq_describe_table(self->catalogue, table, reference->wants & TB_WANTS_CASE, self->err))
            return false;
        tb_map_put(self->client->arena, &self->described, key, table);
    }
    reference->table = *table;
    return true;
}

static void note_structs(resolution *self, const tb_value *fields)
{
    tb_arena *arena = self->client->arena;
    for (size_t i = 0; tb_is(fields, TB_ARRAY) && i < fields->array.count; i++) {
        const tb_value *field = &fields->array.items[i];
        if (tb_get(field, "fields"))
            tb_map_put(arena, self->column_names, tb_str_lower(arena, tb_as_str(tb_get(field, "name"))), field);
        note_structs(self, tb_get(field, "fields"));
    }
}

/* Every name that ends a path in the text, and every STRUCT of the first tables that it names. */
static void gather_column_names(resolution *self)
{
    tb_arena *arena = self->client->arena;
    self->column_names = TB_NEW(arena, tb_map);
    tb_lexer lexer = {.dialect = &tb_googlesql_dialect, .sql = self->statement->text};
    for (tb_token token = tb_lexer_next(&lexer), next; token.kind != TB_TOKEN_END; token = next) {
        next = tb_lexer_next(&lexer);
        if (tb_token_is_name(&token) && !tb_token_is_symbol(&next, '.') && self->column_names->count < MAX_NAMES)
            tb_map_put(arena, self->column_names, tb_str_lower(arena, tb_token_unquote(arena, &token)), self);
    }
    const tb_table_references *tables = &self->statement->tables;
    for (size_t i = 0; i < TB_MIN(tables->count, MAX_DOUBTED_DATASETS); i++) {
        const tb_table_reference *reference = &tables->items[i];
        bool is_admitted = reference->span.data && reference->wants != TB_WANTS_IDENTITY;
        const bq_lookup *lookup = NULL;
        if (is_admitted)
            lookup = tb_bq_look_up(self->catalogue, reference->table.identity.name, &(tb_error){.arena = arena});
        if (lookup)
            note_structs(self, tb_get_path(lookup->resource, "schema.fields"));
    }
}

static bool starts_with_column(resolution *self, const tb_table_reference *reference)
{
    if (!self->column_names)
        gather_column_names(self);
    tb_str rest = reference->name.schema, first;
    tb_str_next(&rest, '.', &first);
    return tb_map_get(self->column_names, tb_str_lower(self->client->arena, first)) != NULL;
}

/* By BigQuery's word, and not for want of a right or of an answer. */
static bool is_absent(resolution *self, tb_sql_name name)
{
    const bq_lookup *lookup = tb_bq_look_up(self->catalogue, name, &(tb_error){.arena = self->client->arena});
    return lookup && !lookup->resource && !lookup->is_denied;
}

/* A name whose dataset does not exist is no table, and a list lets no statement create one. */
static bool lacks_dataset(resolution *self, const tb_table_reference *reference)
{
    tb_str schema = reference->table.identity.name.schema;
    if (!tb_map_get(&self->doubted_datasets, schema) && self->doubted_datasets.count == MAX_DOUBTED_DATASETS)
        return false;
    tb_map_put(self->client->arena, &self->doubted_datasets, schema, self);
    return is_absent(self, (tb_sql_name){.schema = schema});
}

/* After FROM, a.b is a table or an array in a column. An array escapes the guards, so in doubt it is a table. */
static bool is_array(resolution *self, const tb_table_reference *reference)
{
    tb_googlesql_meaning meaning = meaning_of(reference);
    if (meaning == TB_GOOGLESQL_TABLE)
        return false;
    /* If its columns were wanted it has been looked for, and a path that leads to a table counts as that table. */
    bool was_described = reference->wants & TB_WANTS_COLUMNS;
    if (was_described && reference->table.kind != TB_TABLE_MISSING)
        return false;
    if (meaning == TB_GOOGLESQL_ARRAY)
        return true;
    /* The text shows an alias of that name, so it is enough that there is no such table. */
    if (meaning == TB_GOOGLESQL_TABLE_OR_ALIAS)
        return was_described || lacks_dataset(self, reference);
    /* A misspelt dataset is absent too, and should be refused by its name. */
    return lacks_dataset(self, reference) && starts_with_column(self, reference);
}

static bool ask_if_temporary(const resolution *self, const tb_table_reference *reference, bool *is_temporary)
{
    tb_str schema = reference->table.identity.name.schema;
    bq_session session = {0};
    *is_temporary = false;
    if (!schema.data || !bq_is_hidden(tb_bq_dataset_of(schema).dataset))
        return true;
    if (!tb_bq_join_session(self->client, &session, self->err))
        return false;
    *is_temporary = bq_is_in_session(&session, tb_bq_dataset_of(schema));
    return true;
}

static bool learn(resolution *self, tb_table_reference *reference)
{
    tb_table_identity *identity = &reference->table.identity;
    if (!identity->name.name.data) /* an entry of the configuration */
        *identity = (tb_table_identity){.name = reference->name, .takes_prefixes = true};
    if (!(reference->wants & (TB_WANTS_COLUMNS | TB_WANTS_CASE)))
        return true;
    return describe(self, reference);
}

bool tb_bq_resolve(bq_catalogue *catalogue, tb_statement *statement, tb_error *err)
{
    resolution self = {.catalogue = catalogue, .client = catalogue->client, .statement = statement, .err = err};
    tb_table_references kept = {0};
    TB_EACH (reference, statement->tables) {
        if (reference->wants) {
            bool is_temporary;
            if (!learn(&self, reference) || !ask_if_temporary(&self, reference, &is_temporary))
                return false;
            if (is_temporary || is_array(&self, reference))
                continue;
        }
        TB_PUSH(self.client->arena, &kept, *reference);
    }
    statement->tables = kept;
    return true;
}

/* The checks at the start */

typedef struct {
    const bq_client *client;
    tb_str schema; /* absent in a list of datasets */
    tb_sql_names *found;
} listing;

static tb_flow take_plain_table(void *context, const tb_value *item, tb_error *err)
{
    (void)err;
    const listing *self = context;
    tb_str name = tb_str_copy(self->client->arena, tb_as_str(tb_get_path(item, "tableReference.tableId")));
    if (name.len && tb_bq_kind_of(item) == TB_TABLE_PLAIN)
        TB_PUSH(self->client->arena, self->found, (tb_sql_name){self->schema, name});
    return self->found->count < MAX_FOUND_TABLES ? TB_MORE : TB_ENOUGH;
}

static tb_flow take_dataset(void *context, const tb_value *item, tb_error *err)
{
    (void)err;
    const listing *self = context;
    bq_dataset dataset = {self->client->source->project, tb_as_str(tb_get_path(item, "datasetReference.datasetId"))};
    TB_PUSH(self->client->arena, self->found, (tb_sql_name){.schema = tb_bq_schema_of(self->client->arena, dataset)});
    return self->found->count < MAX_SEARCHED_DATASETS ? TB_MORE : TB_ENOUGH;
}

static bool find_dataset(bq_catalogue *catalogue, tb_table_search *search, tb_error *err)
{
    const bq_client *client = catalogue->client;
    const bq_lookup *lookup = tb_bq_look_up(catalogue, search->name, err);
    if (!lookup)
        return false;
    if (!lookup->resource) { /* BigQuery's words tell a misspelt name from a lacking right */
        *err = lookup->error;
        return false;
    }
    search->exists = true;
    if (!search->wants_tables)
        return true;
    tb_buf url = tb_bq_dataset_url(client, tb_bq_dataset_of(search->name.schema));
    listing tables = {client, search->name.schema, &search->tables};
    return tb_bq_list(client, tb_buf_str(&url), "tables", take_plain_table, &tables, err);
}

static bool find_table(bq_catalogue *catalogue, tb_sql_name name, tb_table_search *search, tb_error *err)
{
    tb_table table = {.identity = {.name = name, .takes_prefixes = true}};
    if (!tb_bq_describe_table(catalogue, &table, false, err))
        return false;
    if (table.kind != TB_TABLE_MISSING) {
        search->exists = true;
        TB_PUSH(catalogue->client->arena, &search->tables, name);
    }
    return true;
}

static bool find_in_each(bq_catalogue *catalogue, tb_sql_names datasets, tb_table_search *search, tb_error *err)
{
    TB_EACH (dataset, datasets)
        if (!find_table(catalogue, (tb_sql_name){dataset->schema, search->name.name}, search, err))
            return false;
    return true;
}

/* There is no default dataset, so a bare name means something only where any dataset will do. */
bool tb_bq_find(bq_catalogue *catalogue, tb_table_search *search, tb_error *err)
{
    const bq_client *client = catalogue->client;
    if (!search->name.name.data)
        return find_dataset(catalogue, search, err);
    if (search->name.schema.data)
        return find_table(catalogue, search->name, search, err);
    if (!search->in_any_schema)
        return tb_fail(err, TB_ERR_CONFIG, "on BigQuery a table needs its dataset, as in dataset.table");
    if (!find_in_each(catalogue, search->likely_schemas, search, err))
        return false;
    if (search->exists)
        return true;
    tb_sql_names datasets = {0};
    tb_buf url = tb_bq_url(client, client->arena, client->source->project);
    if (!tb_bq_list(client, tb_buf_str(&url), "datasets", take_dataset, &(listing){client, .found = &datasets}, err))
        return false;
    return find_in_each(catalogue, datasets, search, err);
}
