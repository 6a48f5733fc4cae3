#include "tool/schema.h"

#include "schema/describe.h"
#include "schema/search.h"

enum { DEFAULT_MATCHES = 50 };

const char tb_describe_schema_description[] =
    "Describes the tables and views that you can query, a line for each: columns, types, primary keys (PK) and foreign "
    "keys (->). Call it before you write SQL.";

const char tb_search_schema_description[] =
    "Finds the tables, views and columns whose name or comment contains a text. Each match is one short row, tables "
    "first, so start here on a database that is too large to describe.";

bool tb_describe_schema_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    static const tb_param name = {.name = "table", .description = "A table's name.", .type = TB_PARAM_STRING};
    tool->obeys_table_rules = true;
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "tables",
                       .description = "Only these tables, with their comments, defaults and indexes. A name that ends "
                                      "in * is a prefix. Leave it out for an overview of all.",
                       .type = TB_PARAM_ARRAY,
                       .items = &name,
                       .fallback = tb_array()});
    return true;
}

bool tb_describe_schema_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    return tb_describe_schema(connection, call, tb_call_argument(call, "tables"), err);
}

bool tb_search_schema_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    tool->obeys_table_rules = true;
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "pattern",
                       .description = "The text to look for, in any case. A % stands for any run of characters.",
                       .type = TB_PARAM_STRING});
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "limit",
                       .description = "The most matches to return. If you get so many, there may be more.",
                       .type = TB_PARAM_INTEGER,
                       .fallback = tb_int(DEFAULT_MATCHES),
                       .minimum = tb_int(1)});
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "schema",
                       .description = "The only schema or dataset to search. Empty means all.",
                       .type = TB_PARAM_STRING,
                       .fallback = tb_string(TB_STR(""))});
    return true;
}

bool tb_search_schema_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    tb_schema_search wanted = {.pattern = tb_as_str(tb_call_argument(call, "pattern")),
                               .schema = tb_as_str(tb_call_argument(call, "schema"))};
    tb_as_int(tb_call_argument(call, "limit"), &wanted.limit);
    return tb_search_schema(connection, call, wanted, err);
}
