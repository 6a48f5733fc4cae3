#include "base/json_size.h"

#include "base/json.h"

enum { SHORTEST_TEXT = 16, NOT_WORTH_COUNTING = 512 };

/* Each value but the first follows a comma or an opening bracket. */
static size_t count_values(tb_str text, size_t max_values)
{
    tb_json_scanner scanner = {0};
    size_t count = 1;
    for (size_t i = 0; i < text.len && count < max_values; i++)
        if (!tb_json_in_string(&scanner, text.data[i]))
            count += text.data[i] == ',' || tb_json_nesting(text.data[i]) > 0;
    return count;
}

size_t tb_json_tree_size(tb_str text, size_t max_values)
{
    return text.len + count_values(text, max_values) * (sizeof(tb_member) + SHORTEST_TEXT);
}

size_t tb_json_request_size(tb_str text)
{
    if (text.len <= NOT_WORTH_COUNTING)
        return text.len;
    return text.len + count_values(text, TB_JSON_MAX_VALUES) * (sizeof(tb_member) + SHORTEST_TEXT + sizeof(tb_value));
}
