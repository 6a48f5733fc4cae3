#include "drivers/postgres/user_files.h"

#include "base/buf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool read_entry(tb_arena *arena, tb_str line, size_t number, tb_pg_service *service, tb_error *err)
{
    tb_str name, value = line;
    tb_str_next(&value, '=', &name);
    if (tb_str_starts(line, "ldap://"))
        return tb_fail(err, TB_ERR_CONFIG, "line %zu: looking options up in LDAP is not supported", number);
    if (!value.data || !name.len || tb_str_has_nul(line))
        return tb_fail(err, TB_ERR_CONFIG, "line %zu is not name=value", number);
    if (tb_is_space(name.data[name.len - 1])) /* "a = b"; otherwise a password may start with a space */
        value = tb_str_trim(value);
    TB_PUSH(arena, &service->entries,
            (tb_pg_service_entry){tb_str_copy(arena, tb_str_trim(name)).data, tb_str_copy(arena, value).data, number});
    return true;
}

bool tb_pg_find_service(tb_arena *arena, tb_str file, const char *name, tb_pg_service *service, tb_error *err)
{
    const char *heading = tb_format(arena, "[%s]", name).data;
    *service = (tb_pg_service){0};
    tb_str_skip(&file, BYTE_ORDER_MARK);
    tb_str line;
    for (size_t number = 1; tb_str_next(&file, '\n', &line); number++) {
        line = tb_str_trim(line);
        if (!line.len || line.data[0] == '#')
            continue;
        if (line.data[0] == '[' && service->found)
            break;
        if (line.data[0] == '[')
            service->found = tb_str_starts(line, heading);
        else if (service->found && !read_entry(arena, line, number, service, err))
            return false;
    }
    return true;
}

/* Takes a field and its colon off `line`, and tells whether there was a colon. A backslash escapes what follows. */
static bool take_field(tb_str *line, tb_buf *field)
{
    field->len = 0;
    for (size_t i = 0; i < line->len; i++) {
        if (line->data[i] == ':') {
            *line = tb_str_from(*line, i + 1);
            return true;
        }
        if (line->data[i] == '\\' && i + 1 < line->len)
            i++;
        tb_buf_add_char(field, line->data[i]);
    }
    return false;
}

static bool take_matching_field(tb_str *line, const char *wanted, tb_buf *field)
{
    if (tb_str_skip(line, "*:"))
        return true;
    return take_field(line, field) && tb_str_is(tb_buf_str(field), wanted);
}

const char *tb_pg_find_password(tb_arena *arena, tb_str file, tb_pg_password_key key)
{
    const char *wanted[] = {key.host, key.port, key.database, key.user};
    tb_buf field = tb_buf_new(arena, TB_NO_LIMIT);
    tb_str_skip(&file, BYTE_ORDER_MARK);
    for (tb_str line; tb_str_next(&file, '\n', &line);) {
        while (tb_str_ends(line, "\r"))
            line.len--;
        bool matches = !tb_str_starts(line, "#");
        for (size_t i = 0; matches && i < TB_COUNT(wanted); i++)
            matches = take_matching_field(&line, wanted[i], &field);
        if (matches) {
            take_field(&line, &field);
            return tb_buf_str(&field).data;
        }
    }
    return NULL;
}
