#include "drivers/mysql/options.h"

#include "base/number.h"

typedef struct option option;

typedef struct {
    tb_arena *arena;
    tb_mysql_config *config;
    const option *option;
    tb_error *err;
} reading;

struct option {
    const char *name;
    bool (*read)(const reading *reading, tb_str value); /* NULL: it tunes what this driver does not have */
    size_t offset;
};

static void *member(const reading *reading)
{
    return (char *)reading->config + reading->option->offset;
}

static bool parse_bool(tb_str value, bool *out)
{
    *out = tb_str_is(value, "1") || tb_str_is_nocase(value, "true");
    return *out || tb_str_is(value, "0") || tb_str_is_nocase(value, "false");
}

static bool read_bool(const reading *reading, tb_str value)
{
    if (!parse_bool(value, member(reading)))
        return tb_fail(reading->err, TB_ERR_CONFIG, "must be true or false");
    return true;
}

static bool read_duration(const reading *reading, tb_str value)
{
    if (!tb_parse_duration(value, member(reading)))
        return tb_fail(reading->err, TB_ERR_CONFIG, "must be a duration, such as 30s");
    return true;
}

/* Of a list of character sets, the first counts. */
static bool read_word(const reading *reading, tb_str value)
{
    tb_str word;
    tb_str_next(&value, ',', &word);
    for (size_t i = 0; i < word.len; i++)
        if (!tb_is_word(word.data[i]))
            return tb_fail(reading->err, TB_ERR_CONFIG, "must be a plain name");
    *(const char **)member(reading) = tb_str_copy(reading->arena, word).data;
    return true;
}

static bool read_tls(const reading *reading, tb_str value)
{
    bool verified;
    if (parse_bool(value, &verified))
        reading->config->tls = verified ? TB_TLS_VERIFIED : TB_TLS_OFF;
    else if (tb_str_is_nocase(value, "skip-verify"))
        reading->config->tls = TB_TLS_UNVERIFIED;
    else if (tb_str_is_nocase(value, "preferred"))
        reading->config->tls = TB_TLS_PREFERRED;
    else
        return tb_fail(reading->err, TB_ERR_CONFIG, "must be true, false, skip-verify or preferred");
    return true;
}

static bool read_zone(const reading *reading, tb_str value)
{
    if (tb_str_is(value, "UTC"))
        return true;
    reading->config->zone = tb_zone_load(reading->arena, value, reading->err);
    return reading->config->zone != NULL;
}

static bool read_attributes(const reading *reading, tb_str value)
{
    for (tb_str pair, name; tb_str_next(&value, ',', &pair);)
        if (tb_str_next(&pair, ':', &name) && pair.data)
            TB_PUSH(reading->arena, &reading->config->attributes,
                    (tb_pair){tb_str_copy(reading->arena, name).data, tb_str_copy(reading->arena, pair)});
    return true;
}

static bool read_registered_name(const reading *reading, tb_str value)
{
    (void)value;
    return tb_fail(reading->err, TB_ERR_CONFIG, "is not supported");
}

#define AT(name) offsetof(tb_mysql_config, name)

static const option options[] = {
    {"allowAllFiles", read_bool, AT(allow_all_files)},
    {"allowCleartextPasswords", read_bool, AT(allow_cleartext)},
    {"allowFallbackToPlaintext", read_bool, AT(allow_plaintext)},
    {"allowNativePasswords", read_bool, AT(allow_native)},
    {"allowOldPasswords", read_bool, AT(allow_old)},
    {"charset", read_word, AT(charset)},
    {"checkConnLiveness", NULL, 0},
    {"clientFoundRows", read_bool, AT(found_rows)},
    {"collation", read_word, AT(collation)},
    {"columnsWithAlias", read_bool, AT(columns_with_alias)},
    {"compress", read_bool, AT(compress)},
    {"connectionAttributes", read_attributes, 0},
    {"interpolateParams", NULL, 0},
    {"loc", read_zone, 0},
    {"maxAllowedPacket", NULL, 0},
    {"multiStatements", read_bool, AT(multi_statements)},
    {"parseTime", read_bool, AT(parse_time)},
    {"readTimeout", read_duration, AT(read_timeout)},
    {"rejectReadOnly", read_bool, AT(reject_read_only)},
    {"serverPubKey", read_registered_name, 0},
    {"timeTruncate", NULL, 0},
    {"timeout", read_duration, AT(connect_timeout)},
    {"tls", read_tls, 0},
    {"writeTimeout", read_duration, AT(write_timeout)},
};

/* Any other key is a session variable, whose value is the operator's SQL. */
static bool read_param(tb_arena *arena, tb_mysql_config *config, const tb_pair *param, tb_names *settings,
                       tb_error *err)
{
    for (const option *option = options; option < options + TB_COUNT(options); option++)
        if (strcmp(option->name, param->name) == 0) {
            if (option->read && !option->read(&(reading){arena, config, option, err}, param->value))
                return tb_wrap(err, "connection option \"%s\"", param->name);
            return true;
        }
    TB_PUSH(arena, settings, tb_format(arena, "SET %s = %.*s", param->name, TB_STR_ARG(param->value)).data);
    return true;
}

static bool read_address(tb_arena *arena, tb_mysql_config *config, tb_error *err)
{
    int64_t port;
    if (!tb_parse_int(tb_str_of(config->port), &port) || port < 1 || port > UINT16_MAX)
        return tb_fail(err, TB_ERR_CONFIG, "\"port\" must be a number from 1 to 65535");
    config->port_number = (unsigned)port;
    tb_str host = tb_str_of(config->host);
    if (tb_str_starts(host, "[") && tb_str_ends(host, "]"))
        config->host = tb_str_copy(arena, tb_str_slice(host, 1, host.len - 1)).data;
    if (config->ssl || (config->variant->tls_domain && tb_str_ends(host, config->variant->tls_domain)))
        config->tls = TB_TLS_VERIFIED;
    return true;
}

static void add_preparations(tb_arena *arena, tb_mysql_config *config, tb_names settings)
{
    tb_names *list = &config->preparations;
    if (config->charset || config->collation) {
        tb_str rest = tb_str_of(config->charset ? config->charset : config->collation), charset;
        tb_str_next(&rest, '_', &charset);
        tb_str collate = config->collation ? tb_format(arena, " COLLATE %s", config->collation) : TB_STR("");
        TB_PUSH(arena, list, tb_format(arena, "SET NAMES %.*s%s", TB_STR_ARG(charset), collate.data).data);
    }
    TB_EACH (setting, settings)
        TB_PUSH(arena, list, *setting);
    if (!config->variant->lacks_sessions)
        TB_PUSH(arena, list, "SET autocommit = 1");
    if (config->always_read_only)
        TB_PUSH(arena, list, "SET SESSION TRANSACTION READ ONLY");
}

bool tb_mysql_read_options(tb_arena *arena, tb_mysql_config *config, bool read_only, tb_error *err)
{
    const tb_mysql_variant *variant = config->variant;
    tb_names settings = {0};
    config->allow_native = config->parse_time = true;
    config->always_read_only = read_only && !variant->lacks_read_only;
    config->tls = variant->prefers_tls ? TB_TLS_PREFERRED : TB_TLS_OFF;
    TB_EACH (param, config->params)
        if (param->value.len && !read_param(arena, config, param, &settings, err))
            return false;
    add_preparations(arena, config, settings);
    if (variant->is_cloud_sql && read_only) /* the instance then refuses writes too */
        TB_PUSH(arena, &config->attributes, (tb_pair){"read_only_connection", TB_STR("true")});
    if (variant->is_cloud_sql)
        return true;
    return read_address(arena, config, err);
}
