/* Parameters as the declarations and arguments of sp_executesql. */
#include "drivers/mssql/request.h"

#include "base/json.h"
#include "base/map.h"
#include "engine/binder.h"

enum { MAX_PARAMETERS = 2098, MAX_SHORT_TEXT = 4000 };

typedef struct {
    tb_mssql_statement *statement;
    tb_buf declarations;
    tb_map declared;
} binding;

static const char *type_of(const tb_value *value)
{
    switch (value->type) {
    case TB_NULL:
        return "nvarchar(1) = NULL";
    case TB_BOOL:
        return "bit";
    case TB_INT:
        return "bigint";
    case TB_FLOAT:
        return "float";
    default: /* two sizes, so that the server can keep one plan */
        return !value->text.len                   ? "nvarchar(4000) = N''"
               : value->text.len > MAX_SHORT_TEXT ? "nvarchar(max)"
                                                  : "nvarchar(4000)";
    }
}

/* @name and @p1 stay as they are written, since `EXEC f @id = @id` has one that is no placeholder. */
static void write_parameter(void *context, tb_buf *out, const tb_value *given, tb_str written)
{
    binding *self = context;
    tb_arena *arena = out->arena;
    tb_str name = tb_str_starts(written, "@") ? tb_str_copy(arena, written)
                                              : tb_format(arena, "@toolbox_%zu", self->declared.count + 1);
    tb_buf_printf(out, tb_str_starts(written, "@") ? "%s" : " %s ", name.data);
    if (tb_map_put(arena, &self->declared, tb_str_lower(arena, name), self))
        return;
    bool is_native = given->type <= TB_FLOAT || given->type == TB_STRING;
    tb_value value = is_native ? *given : tb_string(tb_json_text(arena, given));
    tb_buf_printf(&self->declarations, "%s%s %s", self->declarations.len ? ", " : "", name.data, type_of(&value));
    if (value.type != TB_NULL && (value.type != TB_STRING || value.text.len))
        TB_PUSH(arena, &self->statement->arguments, (tb_mssql_argument){name.data, value});
}

static const tb_binder binder = {.dialect = &tb_tsql_dialect,
                                 .has_at_names = true,
                                 .empty_list = "SELECT TOP (0) CAST(NULL AS nvarchar(1))",
                                 .write = write_parameter};

static bool is_procedure_name(tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_tsql_dialect, .sql = sql};
    for (;;) {
        tb_token name = tb_lexer_next(&lexer), next = tb_lexer_next(&lexer);
        if (!tb_token_is_name(&name) || !tb_token_is_symbol(&next, '.'))
            return tb_token_is_name(&name) && next.kind == TB_TOKEN_END;
    }
}

/* A statement that is only a procedure's name calls it with the parameters in their order. */
static tb_query spelt_out(tb_arena *arena, const tb_query *query)
{
    tb_query call = *query;
    if (!query->params.count || !is_procedure_name(query->sql))
        return call;
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&text, "EXECUTE %s\n", query->sql.data);
    for (size_t i = 0; i < query->params.count; i++)
        tb_buf_add_text(&text, i ? ",?" : "?");
    call.sql = tb_buf_str(&text);
    return call;
}

bool tb_mssql_bind(tb_arena *arena, const tb_query *query, tb_mssql_statement *statement, tb_error *err)
{
    *statement = (tb_mssql_statement){0};
    binding self = {.statement = statement, .declarations = tb_buf_new(arena, TB_NO_LIMIT)};
    tb_query whole = spelt_out(arena, query);
    if (!tb_bind(arena, &binder, &self, &whole, &statement->text, err))
        return false;
    statement->declarations = tb_buf_str(&self.declarations);
    if (self.declared.count > MAX_PARAMETERS)
        return tb_fail(err, TB_ERR_TOOL, "SQL Server takes at most %d values; read a longer array with OPENJSON",
                       MAX_PARAMETERS);
    return true;
}

bool tb_mssql_check_placeholders(const tb_query *query, tb_error *err)
{
    if (is_procedure_name(query->sql))
        return true;
    return tb_check_placeholders(&binder, query, err);
}
