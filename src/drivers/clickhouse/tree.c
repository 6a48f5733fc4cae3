#include "drivers/clickhouse/tree.h"

#include "base/buf.h"
#include "base/number.h"

static bool ends_in_line_break(tb_str text)
{
    return tb_str_ends(text, "\n") || tb_str_ends(text, "\\n") || tb_str_ends(text, "\\x0a") ||
           tb_str_ends(text, "\\x0A");
}

/* It goes by bytes, since our idea of the tokens is what the tree has to check. Between tokens, in a comment and in a
 * string, the tab changes no node but a literal. */
tb_str tb_clickhouse_tree_question(tb_arena *arena, tb_str statement)
{
    tb_buf question = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&question, "EXPLAIN AST ");
    for (size_t i = 0; i < statement.len; i++) {
        tb_buf_add_char(&question, statement.data[i]);
        if (ends_in_line_break(tb_str_slice(statement, 0, i + 1)))
            tb_buf_add_char(&question, '\t');
    }
    return tb_buf_str(&question);
}

/* Takes " (children N)" off the end of a line. A leaf's name may end so too, but then no such children follow. */
static size_t take_child_count(tb_str *line)
{
    static const char opening[] = " (children ";
    if (!tb_str_ends(*line, ")"))
        return 0;
    size_t start = line->len - 1;
    while (start && tb_is_digit(line->data[start - 1]))
        start--;
    int64_t count;
    if (!tb_str_ends(tb_str_slice(*line, 0, start), opening) ||
        !tb_parse_int(tb_str_slice(*line, start, line->len - 1), &count))
        return 0;
    *line = tb_str_slice(*line, 0, start - strlen(opening));
    return (size_t)count;
}

static tb_str take_alias(tb_str *line)
{
    static const char opening[] = " (alias ";
    const char *found = tb_str_ends(*line, ")") ? memmem(line->data, line->len, opening, strlen(opening)) : NULL;
    if (!found)
        return TB_STR("");
    size_t start = (size_t)(found - line->data);
    tb_str alias = tb_str_slice(*line, start + strlen(opening), line->len - 1);
    *line = tb_str_slice(*line, 0, start);
    return alias;
}

static bool read_node(tb_str line, size_t depth, tb_clickhouse_node *node)
{
    for (size_t i = 0; i < depth; i++)
        if (!tb_str_skip(&line, " "))
            return false;
    if (!line.len || !tb_is_letter(line.data[0]))
        return false;
    node->children = take_child_count(&line);
    node->alias = take_alias(&line);
    const char *space = memchr(line.data, ' ', line.len);
    node->kind = tb_str_slice(line, 0, space ? (size_t)(space - line.data) : line.len);
    node->name = tb_str_from(line, node->kind.len + (space != NULL));
    return true;
}

const tb_clickhouse_node *tb_clickhouse_tree_read(tb_arena *arena, const tb_str *lines, size_t count)
{
    typedef struct {
        tb_clickhouse_node *node;
        size_t children_due;
    } open_node;

    tb_clickhouse_node *nodes = TB_NEW_ARRAY(arena, tb_clickhouse_node, count + 1);
    open_node *path = TB_NEW_ARRAY(arena, open_node, count + 1);
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_second_root = i && !depth;
        if (is_second_root || !read_node(lines[i], depth, &nodes[i]))
            return NULL;
        if (depth) {
            nodes[i].parent = path[depth - 1].node;
            path[depth - 1].children_due--;
        }
        path[depth++] = (open_node){&nodes[i], nodes[i].children};
        for (; depth && !path[depth - 1].children_due; depth--)
            path[depth - 1].node->size = (size_t)(&nodes[i + 1] - path[depth - 1].node);
    }
    return count && !depth ? nodes : NULL;
}

const tb_clickhouse_node *tb_clickhouse_child(const tb_clickhouse_node *node, size_t index)
{
    if (!node || index >= node->children)
        return NULL;
    const tb_clickhouse_node *child = node + 1;
    for (; index; index--)
        child += child->size;
    return child;
}
