#include "drivers/postgres/cell.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"

#include <pthread.h>
#include <time.h>

enum { FIRST_UNFIXED_OID = 10000, BOX_ARRAY = 1020, MAX_DIMENSIONS = 6 };

/* Built-in types have the same numbers on every server. The commonest come first. */
static const struct {
    uint16_t oid, array_oid;
    tb_pg_kind kind;
} known_types[] = {
    {25, 1009, TB_PG_TEXT},        /* text */
    {1043, 1015, TB_PG_TEXT},      /* varchar */
    {23, 1007, TB_PG_INTEGER},     /* int4 */
    {20, 1016, TB_PG_INTEGER},     /* int8 */
    {21, 1005, TB_PG_INTEGER},     /* int2 */
    {16, 1000, TB_PG_BOOL},        /* bool */
    {1700, 1231, TB_PG_NUMERIC},   /* numeric */
    {701, 1022, TB_PG_FLOAT},      /* float8 */
    {700, 1021, TB_PG_FLOAT},      /* float4 */
    {1184, 1185, TB_PG_MOMENT},    /* timestamptz */
    {1114, 1115, TB_PG_TIMESTAMP}, /* timestamp */
    {1082, 1182, TB_PG_DATE},      /* date */
    {2950, 2951, TB_PG_TEXT},      /* uuid */
    {3802, 3807, TB_PG_JSON},      /* jsonb */
    {114, 199, TB_PG_JSON},        /* json */
    {17, 1001, TB_PG_BYTES},       /* bytea */
    {869, 1041, TB_PG_INET},       /* inet */
    {26, 1028, TB_PG_INTEGER},     /* oid */
    {28, 1011, TB_PG_INTEGER},     /* xid */
};

/* The other built-in arrays, whose items stay text: SELECT typarray FROM pg_type WHERE typtype <> 'c'. */
static const uint16_t text_arrays[] = {
    143,  271,  629,  651,  719,  775,  791,  1002, 1003, 1006, 1008, 1010, 1012, 1013, 1014,
    1017, 1018, 1019, 1020, 1027, 1034, 1040, 1183, 1187, 1263, 1270, 1561, 1563, 2201, 2207,
    2208, 2209, 2210, 2211, 2287, 2949, 3221, 3643, 3644, 3645, 3735, 3770, 3905, 3907, 3909,
    3911, 3913, 3927, 4073, 4090, 4097, 4192, 5039, 6150, 6151, 6152, 6153, 6155, 6157,
};

tb_pg_type tb_pg_type_of(uint32_t oid)
{
    for (size_t i = 0; i < TB_COUNT(known_types); i++)
        if (oid == known_types[i].oid || oid == known_types[i].array_oid)
            return (tb_pg_type){.kind = known_types[i].kind, .delimiter = oid == known_types[i].oid ? 0 : ','};
    for (size_t i = 0; oid < FIRST_UNFIXED_OID && i < TB_COUNT(text_arrays); i++)
        if (oid == text_arrays[i])
            return (tb_pg_type){.kind = TB_PG_TEXT, .delimiter = oid == BOX_ARRAY ? ';' : ','};
    return (tb_pg_type){.kind = TB_PG_TEXT};
}

static size_t skip_digits(tb_str text, size_t at)
{
    while (at < text.len && tb_is_digit(text.data[at]))
        at++;
    return at;
}

/* Past ".123", if that stands at `at`. */
static size_t skip_fraction(tb_str text, size_t at)
{
    return at + 1 < text.len && text.data[at] == '.' && tb_is_digit(text.data[at + 1]) ? skip_digits(text, at + 2) : at;
}

/* A JSON number without an exponent. */
static bool is_decimal(tb_str text)
{
    size_t first = text.len && text.data[0] == '-';
    size_t point = skip_digits(text, first);
    return point > first && (text.data[first] != '0' || point == first + 1) && skip_fraction(text, point) == text.len;
}

static bool is_zero(tb_str decimal)
{
    size_t at = 0;
    while (at < decimal.len && (decimal.data[at] == '0' || decimal.data[at] == '.'))
        at++;
    return at == decimal.len;
}

/* The server's digits are the shortest already; only its exponents begin sooner than ours. */
static void read_number(tb_pg_kind kind, tb_value *value)
{
    double real;
    if (is_decimal(value->text)) {
        value->type = TB_NUMBER;
        if (kind == TB_PG_NUMERIC && is_zero(value->text))
            value->text.len = 1;
    } else if (kind == TB_PG_FLOAT && tb_parse_float(value->text, &real)) {
        *value = tb_float(real);
    }
}

static size_t decode_hex(char *text, size_t len)
{
    size_t size = 0;
    for (size_t at = 2; at + 1 < len; at += 2)
        text[size++] = (char)(tb_hex_digit(text[at]) * 16 + tb_hex_digit(text[at + 1]));
    return size;
}

/* The form under bytea_output = escape. */
static size_t decode_octal_escapes(char *text, size_t len)
{
    size_t size = 0;
    for (size_t at = 0; at < len; size++)
        if (text[at] == '\\' && at + 3 < len && text[at + 1] != '\\') {
            text[size] = (char)((text[at + 1] & 3) << 6 | (text[at + 2] & 7) << 3 | (text[at + 3] & 7));
            at += 4;
        } else {
            text[size] = text[at];
            at += text[at] == '\\' ? 2 : 1;
        }
    return size;
}

enum { DATE_SIZE = sizeof "2024-01-02" - 1, SECONDS_END = sizeof "2024-01-02 03:04:05" - 1 };

/* False for a year past 9999, for the infinities, and for the styles other than ISO. */
static bool starts_with_date(tb_str text)
{
    return text.len >= DATE_SIZE && text.data[4] == '-' && text.data[7] == '-';
}

/* The length of the date and time that start `text`, or 0. */
static size_t timestamp_length(tb_str text)
{
    if (text.len < SECONDS_END || !starts_with_date(text) || text.data[DATE_SIZE] != ' ')
        return 0;
    return skip_fraction(text, SECONDS_END);
}

static int number_at(const char *text, size_t count)
{
    int number = 0;
    for (size_t i = 0; i < count; i++)
        number = number * 10 + (text[i] & 0xf);
    return number;
}

/* "+02", "-03:30" or "+00:53:28", in seconds. */
static bool read_offset(tb_str zone, int *offset)
{
    if (zone.len < 3 || (zone.data[0] != '+' && zone.data[0] != '-'))
        return false;
    size_t at = 0;
    *offset = 0;
    for (int unit = 3600; unit && at + 3 <= zone.len && (at == 0 || zone.data[at] == ':'); unit /= 60, at += 3)
        *offset += unit * number_at(zone.data + at + 1, 2);
    if (zone.data[0] == '-')
        *offset = -*offset;
    return at == zone.len;
}

static tb_str in_local_zone(tb_arena *scratch, tb_str stamp, int offset)
{
    struct tm time = {
        .tm_year = number_at(stamp.data, 4) - 1900,
        .tm_mon = number_at(stamp.data + 5, 2) - 1,
        .tm_mday = number_at(stamp.data + 8, 2),
        .tm_hour = number_at(stamp.data + 11, 2),
        .tm_min = number_at(stamp.data + 14, 2),
        .tm_sec = number_at(stamp.data + 17, 2),
    };
    int32_t microseconds = 0;
    for (size_t at = SECONDS_END + 1; at <= SECONDS_END + 6; at++)
        microseconds = microseconds * 10 + (at < stamp.len ? stamp.data[at] - '0' : 0);
    tb_buf local = tb_buf_new(scratch, TB_NO_LIMIT);
    tb_buf_add_local_time(&local, timegm(&time) - offset, microseconds * 1000);
    return tb_buf_str(&local);
}

static bool process_is_in_utc;

static void learn_zone(void)
{
    process_is_in_utc = tb_local_zone_is_utc();
}

static void read_moment(tb_arena *scratch, char *text, tb_value *value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t end = timestamp_length(value->text);
    int offset;
    if (!end || !read_offset(tb_str_from(value->text, end), &offset))
        return;
    pthread_once(&once, learn_zone);
    if (offset || !process_is_in_utc) {
        value->text = in_local_zone(scratch, (tb_str){text, end}, offset);
        return;
    }
    text[DATE_SIZE] = 'T';
    text[end] = 'Z';
    value->text.len = end + 1;
}

static void read_scalar(tb_arena *scratch, tb_pg_kind kind, char *text, size_t len, tb_value *value)
{
    value->type = TB_STRING;
    value->text = (tb_str){text, len};
    switch (kind) {
    case TB_PG_TEXT:
        break;
    case TB_PG_BOOL:
        value->type = TB_BOOL;
        value->boolean = len && text[0] == 't';
        break;
    case TB_PG_INTEGER:
    case TB_PG_NUMERIC:
    case TB_PG_FLOAT:
        read_number(kind, value);
        break;
    case TB_PG_BYTES:
        value->type = TB_BYTES;
        value->text.len = tb_str_starts(value->text, "\\x") ? decode_hex(text, len) : decode_octal_escapes(text, len);
        break;
    case TB_PG_JSON:
        if (tb_json_is_valid(value->text))
            value->type = TB_JSON;
        break;
    case TB_PG_DATE:
        if (len == DATE_SIZE && starts_with_date(value->text))
            value->type = TB_DATE;
        break;
    case TB_PG_TIMESTAMP:
        if (len && timestamp_length(value->text) == len) {
            text[DATE_SIZE] = 'T';
            value->type = TB_DATETIME;
        }
        break;
    case TB_PG_MOMENT:
        read_moment(scratch, text, value);
        break;
    case TB_PG_INET:
        if (!memchr(text, '/', len))
            value->text = tb_format(scratch, "%.*s/%d", (int)len, text, memchr(text, ':', len) ? 128 : 32);
        break;
    }
}

typedef struct {
    tb_pg_type type;
    char *next, *end;
    tb_buf json;
} array_reader;

static bool skip(array_reader *reader, char c)
{
    bool found = reader->next < reader->end && *reader->next == c;
    reader->next += found;
    return found;
}

static bool read_item(array_reader *reader)
{
    bool quoted = skip(reader, '"');
    char *text = reader->next;
    size_t len = 0;
    while (reader->next < reader->end) {
        char c = *reader->next;
        if (quoted ? c == '"' : c == reader->type.delimiter || c == '}')
            break;
        skip(reader, '\\');
        if (reader->next == reader->end)
            return false;
        text[len++] = *reader->next++;
    }
    tb_arena scratch = {0};
    tb_value item = {.type = TB_NULL};
    if (quoted || !tb_str_is((tb_str){text, len}, "NULL"))
        read_scalar(&scratch, reader->type.kind, text, len, &item);
    (reader->type.with_zones ? tb_json_write_with_zones : tb_json_write)(&reader->json, &item);
    tb_arena_release(&scratch);
    if (!quoted)
        return true;
    return skip(reader, '"');
}

/* Its opening brace is read already. */
static bool read_dimension(array_reader *reader, int depth)
{
    tb_buf_add_char(&reader->json, '[');
    for (bool has_item = reader->next == reader->end || *reader->next != '}'; has_item;) {
        tb_json_separate(&reader->json);
        bool nested = skip(reader, '{');
        if (nested && depth == MAX_DIMENSIONS)
            return false;
        bool ok = nested ? read_dimension(reader, depth + 1) : read_item(reader);
        if (!ok)
            return false;
        has_item = skip(reader, reader->type.delimiter);
    }
    tb_buf_add_char(&reader->json, ']');
    return skip(reader, '}');
}

/* It works on a copy, so that the text is whole if it turns out to be no array. */
static bool read_array(tb_arena *scratch, tb_pg_type type, tb_str text, tb_value *array)
{
    const char *brace = memchr(text.data, '{', text.len); /* bounds may come first: [0:1]={a,b} */
    if (!brace)
        return false;
    text = tb_str_from(text, (size_t)(brace + 1 - text.data));
    char *copy = memcpy(tb_alloc_raw(scratch, text.len), text.data, text.len);
    array_reader reader = {type, copy, copy + text.len, tb_buf_new(scratch, TB_NO_LIMIT)};
    if (!read_dimension(&reader, 1) || reader.next != reader.end)
        return false;
    *array = tb_text_value(TB_JSON, tb_buf_str(&reader.json));
    return true;
}

void tb_pg_cell(tb_arena *scratch, tb_pg_type type, char *text, size_t len, tb_value *value)
{
    if (!type.delimiter)
        read_scalar(scratch, type.kind, text, len, value);
    else if (!read_array(scratch, type, (tb_str){text, len}, value))
        *value = tb_string((tb_str){text, len});
}
