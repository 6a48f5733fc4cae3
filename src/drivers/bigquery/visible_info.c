#include "drivers/bigquery/visible_info.h"

static tb_value with_keys(tb_arena *arena, const tb_value *info, const char *const *keys)
{
    tb_value kept = tb_object();
    TB_EACH (member, info->object)
        if (tb_words_index(keys, member->key) >= 0)
            tb_object_add(arena, &kept, member->key.data, member->value);
    return kept;
}

/* Its list of who has access names views and people. */
tb_value tb_bq_visible_dataset_info(tb_arena *arena, const tb_value *info)
{
    return with_keys(arena, info,
                     TB_WORDS("Name", "Description", "Location", "Labels", "DefaultCollation", "CreationTime", "FullID",
                              "IsCaseInsensitive"));
}

static const tb_visible_column *column_named(tb_arena *arena, const tb_table_access *access, const tb_value *name)
{
    return tb_visible_column_of(access, tb_str_lower(arena, tb_as_str(name)));
}

/* A mask may lack some of a STRUCT's fields, and a default may be a real value. */
static tb_value visible_columns(tb_arena *arena, const tb_value *columns, const tb_table_access *access)
{
    tb_value kept = tb_array();
    for (size_t i = 0; tb_is(columns, TB_ARRAY) && i < columns->array.count; i++) {
        const tb_value *column = &columns->array.items[i];
        const tb_visible_column *visible = column_named(arena, access, tb_get(column, "Name"));
        if (visible && visible->is_masked)
            tb_array_add(arena, &kept, with_keys(arena, column, TB_WORDS("Name", "Description", "Repeated", "Type")));
        else if (visible)
            tb_array_add(arena, &kept, *column);
    }
    return kept;
}

static bool names_visible_columns(tb_arena *arena, const tb_value *layout, const tb_table_access *access)
{
    const tb_value *field = tb_get(layout, "Field"), *fields = tb_get(layout, "Fields");
    bool are_visible = !tb_as_str(field).len || column_named(arena, access, field);
    for (size_t i = 0; tb_is(fields, TB_ARRAY) && i < fields->array.count; i++)
        are_visible &= column_named(arena, access, &fields->array.items[i]) != NULL;
    return are_visible;
}

tb_value tb_bq_visible_table_info(tb_arena *arena, const tb_value *info, const tb_table_access *access)
{
    tb_value kept = with_keys(arena, info,
                              TB_WORDS("Name", "Location", "Description", "RequirePartitionFilter", "Labels", "FullID",
                                       "Type", "CreationTime", "DefaultCollation"));
    tb_object_add(arena, &kept, "Schema", visible_columns(arena, tb_get(info, "Schema"), access));
    for (const char *const *key = TB_WORDS("TimePartitioning", "RangePartitioning", "Clustering"); *key; key++)
        if (names_visible_columns(arena, tb_get(info, *key), access))
            tb_object_add(arena, &kept, *key, *tb_get(info, *key));
    return kept;
}
