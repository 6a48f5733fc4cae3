#include "drivers/dgraph/mutation.h"

#include "expr/expr.h"

typedef enum { PLAIN, NAME, ENCLOSED, COMMENT } piece_kind;

typedef struct {
    tb_str rest;
    char last_mark; /* the latest byte that is neither white space nor in a comment */
} scanner;

static size_t name_length(tb_str text)
{
    size_t length = 1;
    while (length < text.len && (tb_is_word(text.data[length]) || (unsigned char)text.data[length] >= 0x80))
        length++;
    return length;
}

/* Up to and with the mark that closes what the first byte opens; or all, if none does. */
static size_t enclosed_length(tb_str text, char closing, bool has_escapes)
{
    for (size_t i = 1; i < text.len; i++) {
        if (text.data[i] == closing)
            return i + 1;
        if (has_escapes && text.data[i] == '\\')
            i++;
    }
    return text.len;
}

/* 0 for the "<" of a comparison. */
static size_t iri_length(tb_str text)
{
    for (size_t i = 1; i < text.len && !tb_is_space(text.data[i]) && !strchr("<\"", text.data[i]); i++)
        if (text.data[i] == '>')
            return i + 1;
    return 0;
}

static piece_kind next_piece(scanner *scan, tb_str *piece)
{
    char first = scan->rest.data[0];
    piece_kind kind = ENCLOSED;
    size_t length = 0;
    if (first == '$') {
        kind = NAME;
        length = name_length(scan->rest);
    } else if (first == '#') {
        kind = COMMENT;
        length = enclosed_length(scan->rest, '\n', false);
    } else if (first == '"' || (first == '/' && scan->last_mark == ',')) { /* regexp(name, /.../) */
        length = enclosed_length(scan->rest, first, true);
    } else if (first == '<') {
        length = iri_length(scan->rest);
    }
    *piece = tb_str_slice(scan->rest, 0, TB_MAX(length, 1));
    scan->rest = tb_str_from(scan->rest, piece->len);
    if (kind != COMMENT && !tb_is_space(first))
        scan->last_mark = piece->data[piece->len - 1];
    return length ? kind : PLAIN;
}

static const tb_param *param_at(tb_str text, tb_params params)
{
    return text.data[0] == '$' ? tb_params_find(params, tb_str_slice(text, 1, name_length(text))) : NULL;
}

bool tb_dgraph_check_mutation(tb_str mutation, tb_params params, tb_error *err)
{
    for (scanner scan = {.rest = mutation}; scan.rest.len;) {
        tb_str piece;
        if (next_piece(&scan, &piece) != ENCLOSED)
            continue;
        for (; piece.len; piece = tb_str_from(piece, 1)) {
            const tb_param *param = param_at(piece, params);
            if (param)
                return tb_fail(err, TB_ERR_CONFIG,
                               "$%s is inside quotes, <...> or /.../; it gets quotes of its own, so write it bare",
                               param->name);
        }
    }
    return true;
}

/* Only these escapes are read alike by Dgraph's lexers for queries and for RDF. Any other byte stands for itself. */
static void add_literal(tb_buf *out, tb_str text)
{
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    tb_buf_add_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        const char *found = memchr(escaped, text.data[i], strlen(escaped));
        if (found)
            tb_buf_add_char(out, '\\');
        tb_buf_add(out, (tb_str){found ? &letters[found - escaped] : &text.data[i], 1});
    }
    tb_buf_add_char(out, '"');
}

bool tb_dgraph_bind(tb_buf *out, tb_str mutation, tb_params params, const tb_value *values, tb_error *err)
{
    for (scanner scan = {.rest = mutation}; scan.rest.len;) {
        tb_str piece;
        const tb_param *param = next_piece(&scan, &piece) == NAME ? param_at(piece, params) : NULL;
        if (!param) {
            tb_buf_add(out, piece);
            continue;
        }
        const tb_value *value = &values[param - params.items];
        if (value->type == TB_NULL)
            return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" needs a value, since RDF has no null", param->name);
        add_literal(out, tb_expr_text(out->arena, value));
    }
    if (out->overflowed)
        return tb_fail(err, TB_ERR_TOOL, "the mutation would be longer than %zu bytes", out->limit);
    return true;
}
