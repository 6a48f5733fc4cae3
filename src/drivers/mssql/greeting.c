#include "drivers/mssql/greeting.h"

#include "base/encoding.h"

enum {
    OPTION_VERSION = 0,
    OPTION_ENCRYPTION = 1,
    OPTION_INSTANCE = 2,
    OPTION_THREAD = 3,
    OPTION_MARS = 4,
    OPTIONS_END = 0xff
};
enum { TOKEN_ERROR = 0xaa, TOKEN_INFO = 0xab, TOKEN_LOGIN_ACK = 0xad, TOKEN_ENVIRONMENT = 0xe3, TOKEN_DONE = 0xfd };
enum { CHANGE_ROUTING = 20, DONE_SIZE = 12, OPTION_SIZE = 5 };
enum { LOGIN_HEAD_SIZE = 94, LOGIN_USER_AT = 40, MAX_LOGIN_TEXT = 128, MAX_SERVER_NAME = 255 };

static void add_little(tb_buf *out, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        tb_buf_add_char(out, (char)(i < sizeof number ? number >> (8 * i) : 0));
}

static void add_big16(tb_buf *out, size_t number)
{
    tb_buf_add_char(out, (char)(number >> 8));
    tb_buf_add_char(out, (char)number);
}

/* Reading past the end gives zeros, and is remembered. */
typedef struct {
    tb_str rest;
    bool is_short;
} cursor;

static tb_str take(cursor *from, size_t size)
{
    from->is_short |= size > from->rest.len;
    tb_str taken = tb_str_slice(from->rest, 0, TB_MIN(size, from->rest.len));
    from->rest = tb_str_from(from->rest, taken.len);
    return taken;
}

static uint32_t take_little(cursor *from, size_t size)
{
    tb_str bytes = take(from, size);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number |= (uint32_t)(unsigned char)bytes.data[i] << (8 * i);
    return number;
}

static size_t take_big16(cursor *from)
{
    uint32_t high = take_little(from, 1);
    return high << 8 | take_little(from, 1);
}

static tb_str to_utf16(tb_arena *arena, const char *text)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_str rest = tb_str_of(text);
    for (uint32_t code; tb_utf8_next(&rest, &code);) {
        if (code > 0xffff)
            add_little(&out, 0xd800 + ((code - 0x10000) >> 10), 2);
        add_little(&out, code > 0xffff ? 0xdc00 + (code & 0x3ff) : code, 2);
    }
    return tb_buf_str(&out);
}

/* One with its length in front. It is a message or a host's name, so surrogates are only marked. */
static void take_text(cursor *from, tb_buf *out)
{
    for (uint32_t left = take_little(from, 2); left && !from->is_short; left--) {
        uint32_t code = take_little(from, 2);
        tb_buf_add_utf8(out, !code || (code >= 0xd800 && code < 0xe000) ? 0xfffd : code);
    }
}

tb_str tb_tds_packets(tb_arena *arena, tb_tds_type type, tb_str message)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    cursor from = {.rest = message};
    size_t number = 1;
    do {
        tb_str piece = take(&from, TB_TDS_PACKET_SIZE - TB_TDS_HEADER_SIZE);
        tb_buf_add_char(&out, (char)type);
        tb_buf_add_char(&out, from.rest.len ? 0 : TB_TDS_LAST_PACKET);
        add_big16(&out, TB_TDS_HEADER_SIZE + piece.len);
        add_big16(&out, type == TB_TDS_REPLY); /* a session's number, which FreeTDS would otherwise ask for */
        add_little(&out, number++ & 0xff, 2);
        tb_buf_add(&out, piece);
    } while (from.rest.len);
    return tb_buf_str(&out);
}

tb_str tb_tds_prelogin(tb_arena *arena, tb_tds_encryption encryption)
{
    const struct {
        char option;
        size_t size;
        uint64_t value;
    } options[] = {{OPTION_VERSION, 6, 9},
                   {OPTION_ENCRYPTION, 1, encryption},
                   {OPTION_INSTANCE, 1, 0},
                   {OPTION_THREAD, 4, 0},
                   {OPTION_MARS, 1, 0}};
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT), values = out;
    for (size_t i = 0; i < TB_COUNT(options); i++) {
        tb_buf_add_char(&out, options[i].option);
        add_big16(&out, (TB_COUNT(options) * OPTION_SIZE) + 1 + values.len);
        add_big16(&out, options[i].size);
        add_little(&values, options[i].value, options[i].size);
    }
    tb_buf_add_char(&out, (char)OPTIONS_END);
    tb_buf_add(&out, tb_buf_str(&values));
    return tb_buf_str(&out);
}

bool tb_tds_read_prelogin(tb_str message, tb_tds_encryption *encryption)
{
    cursor from = {.rest = message};
    for (uint32_t option; (option = take_little(&from, 1)) != OPTIONS_END && !from.is_short;) {
        size_t offset = take_big16(&from), size = take_big16(&from);
        if (option == OPTION_ENCRYPTION && size && offset < message.len && !from.is_short) {
            *encryption = (tb_tds_encryption)(message.data[offset] & 3);
            return true;
        }
    }
    return false;
}

static tb_str scrambled(tb_str password)
{
    for (unsigned char *byte = (unsigned char *)password.data; (const char *)byte < password.data + password.len;
         byte++)
        *byte = (unsigned char)((*byte << 4 | *byte >> 4) ^ 0xa5);
    return password;
}

tb_str tb_tds_login_message(tb_arena *arena, const tb_tds_login *login)
{
    enum { VERSION_7_4 = 0x74000004, ENGLISH = 0x409 };
    enum { MUST_HAVE_DATABASE = 0xe0, ANSI_DEFAULTS = 0x03, ANY_COLLATION = 0x08 };
    const tb_str none = TB_STR(""), server = to_utf16(arena, login->server);
    const tb_str texts[] = {
        none /* our host */,
        to_utf16(arena, login->user),
        scrambled(to_utf16(arena, login->password)),
        to_utf16(arena, login->application),
        server,
        none /* extensions */,
        none /* library */,
        none /* language */,
        to_utf16(arena, login->database),
    };
    tb_buf places = tb_buf_new(arena, TB_NO_LIMIT), tail = places, out = places;
    for (size_t i = 0; i < TB_COUNT(texts); i++) {
        if (texts[i].len / 2 > (texts[i].data == server.data ? MAX_SERVER_NAME : MAX_LOGIN_TEXT))
            return (tb_str){0};
        add_little(&places, LOGIN_HEAD_SIZE + tail.len, 2);
        add_little(&places, texts[i].len / 2, 2);
        tb_buf_add(&tail, texts[i]);
    }
    add_little(&out, LOGIN_HEAD_SIZE + tail.len, 4);
    add_little(&out, VERSION_7_4, 4);
    add_little(&out, TB_TDS_PACKET_SIZE, 4);
    add_little(&out, 0, 12); /* our version, process and connection */
    add_little(&out, MUST_HAVE_DATABASE | ANSI_DEFAULTS << 8 | ANY_COLLATION << 24, 4);
    add_little(&out, 0, 4); /* time zone */
    add_little(&out, ENGLISH, 4);
    tb_buf_add(&out, tb_buf_str(&places));
    add_little(&out, 0, 6);     /* our network card */
    for (int i = 0; i < 3; i++) /* no SSPI, no file to attach, no new password */
        add_little(&out, LOGIN_HEAD_SIZE + tail.len, 4);
    add_little(&out, 0, 4);
    tb_buf_add(&out, tb_buf_str(&tail));
    return tb_buf_str(&out);
}

bool tb_tds_login_is_of(tb_arena *arena, tb_str message, const char *user)
{
    cursor places = {.rest = message}, texts = places;
    take(&places, LOGIN_USER_AT);
    take(&texts, take_little(&places, 2));
    return tb_str_equal(take(&texts, 2 * (size_t)take_little(&places, 2)), to_utf16(arena, user));
}

static bool read_error(cursor token, tb_buf *errors, tb_tds_welcome *welcome)
{
    uint32_t number = take_little(&token, 4);
    welcome->error_number = errors->len ? welcome->error_number : number;
    take(&token, 2); /* state and severity */
    tb_buf_add_text(errors, errors->len ? " " : "");
    take_text(&token, errors);
    return !token.is_short;
}

static bool read_change(tb_arena *arena, cursor token, tb_tds_welcome *welcome)
{
    if (take_little(&token, 1) != CHANGE_ROUTING)
        return true;
    take(&token, 3); /* its length, and TCP */
    welcome->next_port = (int)take_little(&token, 2);
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    take_text(&token, &name);
    name.len = strcspn(tb_buf_str(&name).data, "\\"); /* an instance's name may follow */
    welcome->next_host = tb_buf_str(&name).data;
    return !token.is_short && tb_is_word(welcome->next_host[0]);
}

bool tb_tds_read_welcome(tb_arena *arena, tb_str message, tb_tds_welcome *welcome)
{
    *welcome = (tb_tds_welcome){0};
    tb_buf errors = tb_buf_new(arena, TB_NO_LIMIT);
    cursor from = {.rest = message};
    bool ok = true;
    while (ok && from.rest.len) {
        uint32_t kind = take_little(&from, 1);
        cursor token = {.rest = take(&from, kind == TOKEN_DONE ? DONE_SIZE : take_little(&from, 2))};
        if (kind == TOKEN_ERROR)
            ok = read_error(token, &errors, welcome);
        else if (kind == TOKEN_ENVIRONMENT)
            ok = read_change(arena, token, welcome);
        else if (kind == TOKEN_LOGIN_ACK)
            welcome->is_accepted = true;
        else
            ok = kind == TOKEN_INFO || kind == TOKEN_DONE;
    }
    if (errors.len)
        welcome->errors = tb_buf_str(&errors);
    return ok && !from.is_short && (welcome->is_accepted || errors.len || welcome->next_host);
}
