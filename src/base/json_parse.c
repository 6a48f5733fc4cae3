/* The only file that knows yyjson. That reads a whole text into a document of 16 bytes a value and knows no limits,
 * so a quick look at the text's outline comes first: it holds the text to our limits, and cuts one that is only to be
 * checked into pieces. */
#include "base/encoding.h"
#include "base/json.h"

#include <yyjson.h>

enum { PIECE_SIZE = 1 << 16 };

/* The brackets and commas of a text, as far as it has been followed. It means something only if the text is JSON. */
typedef struct {
    const char *at, *end;
    size_t depth, values;
    char brackets[TB_MAX_DEPTH]; /* those that are open, outermost first */
} outline;

static outline outline_of(tb_str text)
{
    return (outline){.at = text.data, .end = text.data + text.len, .values = 1};
}

/* From just inside a string to just after it. */
static const char *skip_string(const char *at, const char *end)
{
    for (const char *quote; (quote = memchr(at, '"', (size_t)(end - at)));) {
        const char *backslashes = quote;
        while (backslashes > at && backslashes[-1] == '\\')
            backslashes--;
        at = quote + 1;
        if ((quote - backslashes) % 2 == 0)
            return at;
    }
    return end;
}

/* Follows the text up to the first comma at or after `pause`, or to its end. False if it is nested too deeply. */
static bool follow(outline *self, const char *pause)
{
    static const bool is_mark[256] = {['"'] = 1, [','] = 1, ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1};
    const char *at = self->at, *end = self->end;
    while (at < end) {
        char c = *at++;
        if (!is_mark[(unsigned char)c])
            continue;
        if (c == '"') {
            at = skip_string(at, end);
        } else if (c == ',') {
            if (at > pause && self->depth) {
                at--;
                break;
            }
            self->values++;
        } else if (c == '[' || c == '{') {
            if (self->depth == TB_MAX_DEPTH)
                return false;
            self->brackets[self->depth++] = c;
            while (at < end && tb_is_space(*at))
                at++;
            self->values += at < end && *at != ']' && *at != '}'; /* a first item has no comma */
        } else if (self->depth) {
            self->depth--;
        }
    }
    self->at = at;
    return true;
}

/* yyjson unescapes in place, and wants a few zeros after the text. So it makes no copy of its own, which the client
 * library could not wipe. */
static yyjson_doc *read_in_place(char *text, size_t len, yyjson_read_err *failure)
{
    memset(text + len, 0, YYJSON_PADDING_SIZE);
    yyjson_read_flag flags = YYJSON_READ_INSITU | YYJSON_READ_NUMBER_AS_RAW;
    yyjson_doc *document = yyjson_read_opts(text, len, flags, NULL, failure);
    return failure->code == YYJSON_READ_ERROR_MEMORY_ALLOCATION ? tb_must(document) : document;
}

static tb_str text_of(yyjson_val *node)
{
    return (tb_str){unsafe_yyjson_get_raw(node), unsafe_yyjson_get_len(node)};
}

/* A container gets room for its children, and none of them yet. */
static tb_value value_of(tb_arena *arena, yyjson_val *node)
{
    size_t count = unsafe_yyjson_get_len(node);
    switch (unsafe_yyjson_get_type(node)) {
    case YYJSON_TYPE_RAW:
        return tb_text_value(TB_NUMBER, text_of(node));
    case YYJSON_TYPE_STR:
        return tb_string(text_of(node));
    case YYJSON_TYPE_BOOL:
        return tb_bool(unsafe_yyjson_get_bool(node));
    case YYJSON_TYPE_ARR:
        return (tb_value){.type = TB_ARRAY, .array = {tb_alloc_raw(arena, count * sizeof(tb_value)), 0, count}};
    case YYJSON_TYPE_OBJ:
        return (tb_value){.type = TB_OBJECT, .object = {tb_alloc_raw(arena, count * sizeof(tb_member)), 0, count}};
    default:
        return (tb_value){.type = TB_NULL};
    }
}

static bool lacks_children(const tb_value *value)
{
    return (value->type == TB_ARRAY && value->array.count < value->array.capacity) ||
           (value->type == TB_OBJECT && value->object.count < value->object.capacity);
}

/* A document's nodes lie in one array in the order of the text, keys included. There is no recursion, since the
 * depth need not be bounded. */
static const tb_value *build_tree(tb_arena *arena, yyjson_val *node)
{
    tb_value *root = TB_NEW(arena, tb_value), *next = root;
    TB_VEC(tb_value *) open = {0};
    for (;;) {
        *next = value_of(arena, node++);
        if (lacks_children(next))
            TB_PUSH(arena, &open, next);
        while (open.count && !lacks_children(open.items[open.count - 1]))
            open.count--;
        if (!open.count)
            return root;
        tb_value *parent = open.items[open.count - 1];
        if (parent->type == TB_ARRAY) {
            next = &parent->array.items[parent->array.count++];
        } else {
            tb_member *member = &parent->object.items[parent->object.count++];
            member->key = text_of(node++);
            next = &member->value;
        }
    }
}

static const tb_value *refuse(const char *fault, tb_error *err)
{
    tb_error_set(err, TB_ERR_REQUEST, "invalid JSON: %s", fault);
    return NULL;
}

/* Reads the text once more, as it was given, for the true position. */
static const tb_value *explain_fault(tb_str text, char *room, tb_error *err)
{
    if (!tb_utf8_is_valid(text))
        return refuse("the text is not UTF-8", err);
    if (memchr(text.data, '\v', text.len) || memchr(text.data, '\f', text.len))
        return refuse("a control character is not escaped", err);
    yyjson_read_err failure;
    memcpy(room, text.data, text.len);
    yyjson_doc_free(read_in_place(room, text.len, &failure));
    if (failure.msg && strstr(failure.msg, "surrogate"))
        return refuse("a \\u escape is half of a surrogate pair", err);
    tb_error_set(err, TB_ERR_REQUEST, "invalid JSON near byte %zu", failure.pos);
    return NULL;
}

/* Indentation can be most of a service's reply. No string holds a line break, so what follows one is outside. */
static size_t copy_without_indentation(char *out, tb_str text)
{
    char *next = out;
    for (const char *at = text.data, *end = at + text.len; at < end;) {
        const char *line_break = memchr(at, '\n', (size_t)(end - at));
        const char *line_end = line_break ? line_break + 1 : end;
        next = mempcpy(next, at, (size_t)(line_end - at));
        for (at = line_end; at < end && *at == ' ';)
            at++;
    }
    return (size_t)(next - out);
}

const tb_value *tb_json_parse_deep(tb_arena *arena, tb_str text, tb_error *err)
{
    if (!tb_str_trim(text).len)
        return refuse("the text is empty", err);

    /* The tree's keys, strings and numbers are all in this one copy. */
    char *copy = tb_alloc_raw(arena, text.len + YYJSON_PADDING_SIZE);
    yyjson_doc *document = read_in_place(copy, copy_without_indentation(copy, text), &(yyjson_read_err){0});
    if (!document)
        return explain_fault(text, copy, err);
    const tb_value *root = build_tree(arena, yyjson_doc_get_root(document));
    yyjson_doc_free(document);
    return root;
}

static const tb_value *parse_within_limits(tb_arena *arena, tb_str text, size_t max_values, tb_error *err)
{
    if (text.len) {
        outline shape = outline_of(text);
        if (!follow(&shape, shape.end))
            return refuse("nested deeper than 200 levels", err);
        if (shape.values > max_values)
            return refuse("more than 1000000 values", err);
    }
    return tb_json_parse_deep(arena, text, err);
}

const tb_value *tb_json_parse(tb_arena *arena, tb_str text, tb_error *err)
{
    return parse_within_limits(arena, text, TB_JSON_MAX_VALUES, err);
}

const tb_value *tb_json_parse_reply(tb_arena *arena, tb_str text, tb_error *err)
{
    return parse_within_limits(arena, text, SIZE_MAX, err);
}

/* The next stretch of the text, made into JSON of its own. At a comma a parser knows nothing but the open brackets,
 * so the text is valid exactly if all its pieces are. [{"a":1 | ,"b":2}] gives [{"a":1,"":0}] and [{"":0,"b":2}]. */
static bool take_piece(outline *shape, tb_buf *piece)
{
    for (size_t i = 0; i < shape->depth; i++)
        tb_buf_add_text(piece, shape->brackets[i] == '[' ? "[" : "{\"\":");
    if (shape->depth)
        tb_buf_add_text(piece, "0");

    const char *start = shape->at;
    if (!follow(shape, start + TB_MIN((size_t)(shape->end - start), PIECE_SIZE)))
        return false;
    tb_buf_add(piece, (tb_str){start, (size_t)(shape->at - start)});

    if (shape->at < shape->end) {
        tb_buf_add_text(piece, shape->brackets[shape->depth - 1] == '[' ? ",0" : ",\"\":0");
        for (size_t i = shape->depth; i--;)
            tb_buf_add_char(piece, shape->brackets[i] == '[' ? ']' : '}');
    }
    return true;
}

bool tb_json_is_valid(tb_str text)
{
    if (!text.len)
        return false;
    tb_arena scratch = {0};
    tb_buf piece = tb_buf_new(&scratch, TB_NO_LIMIT);
    outline shape = outline_of(text);
    bool valid = true;
    while (valid && shape.at < shape.end) {
        piece.len = 0;
        valid = take_piece(&shape, &piece);
        if (valid) {
            tb_buf_reserve(&piece, YYJSON_PADDING_SIZE);
            yyjson_doc *document = read_in_place(piece.data, piece.len, &(yyjson_read_err){0});
            valid = document != NULL;
            yyjson_doc_free(document);
        }
    }
    tb_arena_release(&scratch);
    return valid;
}
