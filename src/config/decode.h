/* Configuration is declared in tables of fields, and this one decoder fills structs from them. It reports
 * the unknown, missing and mistyped keys; `toolbox schema` is written from the same tables.
 * All that it stores is copied into the decoder's arena, so the nodes may go away afterwards.
 *
 *     static const tb_field fields[] = {
 *         TB_FIELD(config, host, "host", .required = true, .doc = "The server's name or address."),
 *         TB_FIELD(config, mode, "mode", .one_of = modes, .fallback = "allowed", .doc = "..."),
 *         TB_STRUCT_FIELD(config, tls, "tls", &tls_shape, .doc = "..."),
 *         {0},
 *     };
 */
#pragma once

#include "base/clock.h"
#include "config/node.h"
#include "config/secret.h"

typedef struct {
    tb_arena *arena; /* receives what is decoded */
    tb_faults *faults;
    const char *subject; /* opens each message, as in `tool "stock"`; may be NULL */
} tb_decoder;

typedef struct tb_field tb_field;

/* A struct that is written as a map. */
typedef struct {
    const tb_field *fields;
    size_t size;
    /* Optional: the rules that span fields. It runs if they all decoded, and reports with tb_reject. */
    bool (*check)(tb_decoder *decoder, const tb_node *map, void *decoded);
    const char *name; /* optional, unless the shape contains itself: its name among the schema's definitions */
} tb_shape;

/* A kind of member. Higher layers add their own, and use them with TB_FIELD_AS. */
typedef struct {
    /* `node` is never null. A reader that fails has reported why. */
    bool (*read)(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member);
    const char *json_schema; /* a JSON object; if NULL, the schema is that of `shape`, or of the field's */
    const tb_shape *shape;
    bool is_list; /* of that shape */
} tb_field_type;

/* A field that is absent or null takes its fallback, or else leaves the member as it was. */
struct tb_field {
    const char *key;
    size_t offset;
    const tb_field_type *type;
    bool required;             /* an empty text counts as missing; an empty list does not */
    bool not_empty;            /* it may be left out, but not empty: a guard that an empty variable must not lift */
    bool not_negative;         /* for integers */
    const char *const *one_of; /* for text, each of tb_names, or an enum, which gets the index. Ends with NULL */
    const char *fallback;      /* as it would be written in the file */
    const tb_shape *shape;
    const char *doc; /* one sentence */
    const void *use; /* for the table's owner, which may keep what it does with the field in the same row */
};

typedef struct {
    bool given, value;
} tb_optional_bool;

typedef struct {
    bool given;
    int64_t value;
} tb_optional_int;

extern const tb_field_type tb_text_field, tb_str_field, tb_bool_field, tb_int_field, tb_float_field, tb_enum_field,
    tb_duration_field, tb_names_field, tb_pairs_field, tb_value_field, tb_optional_bool_field, tb_optional_int_field;
extern const tb_field_type tb_struct_field, tb_pointer_field, tb_list_field, tb_secret_field, tb_named_secrets_field;

/* A tb_value holds any YAML, and is TB_NULL when absent. tb_pairs is a map of texts. */
/* clang-format off */
#define TB_FIELD_TYPE_OF(member) _Generic((member), \
    const char *: &tb_text_field, \
    tb_str: &tb_str_field, \
    bool: &tb_bool_field, \
    int64_t: &tb_int_field, \
    double: &tb_float_field, \
    unsigned: &tb_enum_field, \
    tb_duration: &tb_duration_field, \
    tb_names: &tb_names_field, \
    tb_pairs: &tb_pairs_field, \
    tb_secret: &tb_secret_field, \
    tb_named_secrets: &tb_named_secrets_field, \
    tb_value: &tb_value_field, \
    tb_optional_bool: &tb_optional_bool_field, \
    tb_optional_int: &tb_optional_int_field)

#define TB_FIELD_AS(owner, member, name, field_type, ...) \
    {.key = (name), .offset = offsetof(owner, member), .type = (field_type), __VA_ARGS__}
/* clang-format on */

#define TB_FIELD(owner, member, name, ...) \
    TB_FIELD_AS(owner, member, name, TB_FIELD_TYPE_OF(((owner *)0)->member), __VA_ARGS__)

/* The member is a struct of that shape; a pointer to one, NULL when absent; or a TB_VEC of them. */
#define TB_STRUCT_FIELD(owner, member, name, its_shape, ...) \
    TB_FIELD_AS(owner, member, name, &tb_struct_field, .shape = (its_shape), __VA_ARGS__)
#define TB_POINTER_FIELD(owner, member, name, its_shape, ...) \
    TB_FIELD_AS(owner, member, name, &tb_pointer_field, .shape = (its_shape), __VA_ARGS__)
#define TB_LIST_FIELD(owner, member, name, its_shape, ...) \
    TB_FIELD_AS(owner, member, name, &tb_list_field, .shape = (its_shape), __VA_ARGS__)

/* One of the structs that share a map's keys. A key that two of them have belongs to the first. */
typedef struct {
    const tb_field *fields; /* NULL: none */
    void *out;
} tb_part;

/* Each reports every fault that it finds, and is false if there was one. */
bool tb_decode_parts(tb_decoder *decoder, const tb_node *map, const tb_part *parts, size_t count);
bool tb_decode_shape(tb_decoder *decoder, const tb_node *map, const tb_shape *shape, void *out);

/* For readers. A variable's value may be written as YAML, so these give the node that it stands for,
 * or report that the field must be a list or a map and give NULL. */
const tb_node *tb_decode_list(tb_decoder *decoder, const tb_field *field, const tb_node *node);
const tb_node *tb_decode_map(tb_decoder *decoder, const tb_field *field, const tb_node *node);

/* Reports at the node, after the decoder's subject. tb_reject reports an error, and is false. */
void tb_report(tb_decoder *decoder, tb_severity severity, const tb_node *node, const char *format, ...) TB_PRINTF(4, 5);
#define tb_reject(decoder, node, ...) (tb_report(decoder, TB_FAULT_ERROR, node, __VA_ARGS__), tb_false())

/* A decoder whose subject is longer: `tool "stock": parameter "sku"`. */
tb_decoder tb_decoder_within(const tb_decoder *decoder, const char *format, ...) TB_PRINTF(2, 3);

/* `; did you mean "statement"?`, or "". It lives in the arena of the faults. */
const char *tb_suggestion(tb_decoder *decoder, tb_names candidates, tb_str word);
