#include "sql/facts.h"

tb_str tb_sql_name_text(tb_arena *arena, tb_sql_name name)
{
    tb_str last = name.name.data ? name.name : TB_STR("*");
    return tb_format(arena, "%.*s%s%.*s", TB_STR_ARG(name.schema), name.schema.data ? "." : "", TB_STR_ARG(last));
}

bool tb_sql_entry_matches(tb_sql_name entry, const tb_table_identity *identity)
{
    bool folds_case = identity->folds_case;
    tb_str name = identity->name.name;
    if (tb_sql_entry_is_prefix(entry, identity)) {
        entry.name.len--;
        name.len = TB_MIN(name.len, entry.name.len);
    }
    if (entry.name.data && !tb_sql_names_equal(entry.name, name, folds_case))
        return false;
    if (!entry.schema.data)
        return identity->found_bare;
    return identity->name.schema.data && tb_sql_names_equal(entry.schema, identity->name.schema, folds_case);
}

tb_table *tb_table_copy(tb_arena *arena, const tb_table *table)
{
    tb_table *copy = TB_NEW(arena, tb_table);
    *copy = (tb_table){.kind = table->kind, .may_have_more_columns = table->may_have_more_columns};
    TB_EACH (column, table->columns) {
        tb_column own = *column;
        own.name = tb_str_copy(arena, column->name);
        own.type = tb_str_copy(arena, column->type);
        TB_PUSH(arena, &copy->columns, own);
    }
    return copy;
}
