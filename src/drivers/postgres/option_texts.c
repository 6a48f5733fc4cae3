#include "drivers/postgres/option_texts.h"

#include "base/system.h"
#include "drivers/postgres/user_files.h"
#include "os/file.h"

#include <stdlib.h>

#define SYSTEM_SERVICE_FOLDER "/etc/postgresql-common"

typedef enum { USED, IGNORED, REFUSED } option_use;

typedef struct {
    const char *name, *variable;
    option_use use;
    size_t offset;
} option;

#define OPTION(name, variable) \
    { \
#name, variable, USED, offsetof(tb_pg_option_texts, name) \
    }

static const option options[] = {
    OPTION(application_name, "PGAPPNAME"),
    OPTION(channel_binding, "PGCHANNELBINDING"),
    OPTION(connect_timeout, "PGCONNECT_TIMEOUT"),
    OPTION(dbname, "PGDATABASE"),
    OPTION(gssdelegation, "PGGSSDELEGATION"),
    OPTION(gssencmode, "PGGSSENCMODE"),
    OPTION(host, "PGHOST"),
    OPTION(hostaddr, "PGHOSTADDR"),
    OPTION(keepalives, NULL),
    OPTION(keepalives_count, NULL),
    OPTION(keepalives_idle, NULL),
    OPTION(keepalives_interval, NULL),
    OPTION(krbsrvname, "PGKRBSRVNAME"),
    OPTION(load_balance_hosts, "PGLOADBALANCEHOSTS"),
    OPTION(min_protocol_version, "PGMINPROTOCOLVERSION"),
    OPTION(options, "PGOPTIONS"),
    OPTION(passfile, "PGPASSFILE"),
    OPTION(password, "PGPASSWORD"),
    OPTION(port, "PGPORT"),
    OPTION(require_auth, "PGREQUIREAUTH"),
    OPTION(requirepeer, "PGREQUIREPEER"),
    OPTION(requiressl, "PGREQUIRESSL"),
    OPTION(service, "PGSERVICE"),
    OPTION(servicefile, "PGSERVICEFILE"),
    OPTION(ssl, NULL), /* JDBC's, which libpq takes in a URL */
    OPTION(ssl_max_protocol_version, "PGSSLMAXPROTOCOLVERSION"),
    OPTION(ssl_min_protocol_version, "PGSSLMINPROTOCOLVERSION"),
    OPTION(sslcert, "PGSSLCERT"),
    OPTION(sslcertmode, "PGSSLCERTMODE"),
    OPTION(sslcrl, "PGSSLCRL"),
    OPTION(sslcrldir, "PGSSLCRLDIR"),
    OPTION(sslkey, "PGSSLKEY"),
    OPTION(sslmode, "PGSSLMODE"),
    OPTION(sslnegotiation, "PGSSLNEGOTIATION"),
    OPTION(sslpassword, NULL),
    OPTION(sslrootcert, "PGSSLROOTCERT"),
    OPTION(sslsni, "PGSSLSNI"),
    OPTION(target_session_attrs, "PGTARGETSESSIONATTRS"),
    OPTION(tcp_user_timeout, NULL),
    OPTION(user, "PGUSER"),
    {"database", NULL, USED, offsetof(tb_pg_option_texts, dbname)}, /* as upstream's driver spells it */

    {"client_encoding", .use = IGNORED},           /* results are JSON, so it is UTF-8 */
    {"fallback_application_name", .use = IGNORED}, /* there always is a name */
    {"gsslib", .use = IGNORED},
    {"max_protocol_version", .use = IGNORED}, /* none is below the one that we speak */
    {"sslcompression", .use = IGNORED},       /* OpenSSL and the servers have dropped it */

    {"oauth_client_id", .use = REFUSED},
    {"oauth_client_secret", .use = REFUSED},
    {"oauth_issuer", .use = REFUSED},
    {"oauth_scope", .use = REFUSED},
    {"scram_client_key", .use = REFUSED},
    {"scram_server_key", .use = REFUSED},
    {"sslkeylogfile", .use = REFUSED},
};

static const struct {
    const char *name, *variable;
} setting_variables[] = {{"datestyle", "PGDATESTYLE"}, {"timezone", "PGTZ"}, {"geqo", "PGGEQO"}};

static const option *find_option(const char *name)
{
    for (const option *each = options; each < options + TB_COUNT(options); each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

/* The places are read from the strongest to the weakest, so the first value stays. */
static bool offer(tb_pg_option_texts *texts, const option *it, const char *value, tb_error *err)
{
    if (!value || !*value || it->use == IGNORED)
        return true;
    if (it->use == REFUSED)
        return tb_fail(err, TB_ERR_CONFIG, "the option \"%s\" is not supported", it->name);
    const char **slot = (const char **)(void *)((char *)texts + it->offset);
    if (!*slot)
        *slot = value;
    return true;
}

static bool gather_given(tb_arena *arena, tb_pairs given, tb_pg_option_texts *texts, tb_error *err)
{
    for (size_t i = given.count; i-- > 0;) {
        const tb_pair *pair = &given.items[i];
        const option *it = find_option(pair->name);
        if (!*pair->name || tb_str_has_nul(pair->value))
            return tb_fail(err, TB_ERR_CONFIG, "the option \"%s\" has no name, or a NUL in its value", pair->name);
        if (it && !offer(texts, it, tb_str_copy(arena, pair->value).data, err))
            return false;
    }
    TB_EACH (pair, given)
        if (!find_option(pair->name) && !tb_str_is_nocase(tb_str_of(pair->name), "client_encoding"))
            TB_PUSH(arena, &texts->settings, *pair);
    return true;
}

const char *tb_pg_user_file(tb_arena *arena, const char *named, const char *in_home, const char *on_windows)
{
    char usual[TB_PATH_SIZE];
    if (!named && !tb_user_settings_path(in_home, tb_format(arena, "postgresql/%s", on_windows).data, usual))
        return NULL;
    const char *path = named ? named : usual;
    return access(path, F_OK) == 0 ? tb_text_copy(arena, path) : NULL;
}

static bool offer_service(const tb_pg_service *service, tb_pg_option_texts *texts, tb_error *err)
{
    TB_EACH (entry, service->entries) {
        const option *it = find_option(entry->name);
        if (!it || tb_str_starts(tb_str_of(entry->name), "service"))
            return tb_fail(err, TB_ERR_CONFIG, "line %zu has no option that a service can set", entry->line);
        if (!offer(texts, it, entry->value, err))
            return tb_wrap(err, "line %zu", entry->line);
    }
    return true;
}

static bool gather_service(tb_arena *arena, const char *name, tb_pg_option_texts *texts, tb_error *err)
{
    const char *named = texts->servicefile ? texts->servicefile : variable("PGSERVICEFILE");
    const char *folder = variable("PGSYSCONFDIR");
    if (!folder && TB_HAS_UNIX_FOLDERS)
        folder = SYSTEM_SERVICE_FOLDER;
    const char *of_system = folder ? tb_format(arena, "%s/pg_service.conf", folder).data : NULL;
    const char *paths[] = {named ? named : tb_pg_user_file(arena, NULL, ".pg_service.conf", ".pg_service.conf"),
                           of_system ? tb_pg_user_file(arena, of_system, NULL, NULL) : NULL};
    for (size_t i = 0; i < TB_COUNT(paths); i++) {
        tb_str file;
        tb_pg_service service;
        if (!paths[i])
            continue;
        if (!tb_read_file(arena, paths[i], TB_PG_MAX_USER_FILE, &file, err))
            return tb_wrap(err, "service \"%s\"", name);
        if (!tb_pg_find_service(arena, file, name, &service, err) || !offer_service(&service, texts, err))
            return tb_wrap(err, "service file \"%s\"", paths[i]);
        if (service.found)
            return true;
    }
    return tb_fail(err, TB_ERR_CONFIG, "no service file defines the service \"%s\"", name);
}

/* These older spellings count where they were written, so that a weaker place's sslmode cannot undo them. */
static bool fold_ssl_flags(tb_pg_option_texts *texts, tb_error *err)
{
    const char *flags[] = {texts->requiressl, texts->ssl};
    for (size_t i = 0; i < TB_COUNT(flags); i++) {
        bool is_on = tb_words_index(TB_WORDS("1", "true"), tb_str_of(flags[i])) >= 0;
        if (flags[i] && !is_on && tb_words_index(TB_WORDS("0", "false"), tb_str_of(flags[i])) < 0)
            return tb_fail(err, TB_ERR_CONFIG, "\"%s\" must be true or false; or set \"sslmode\"",
                           i ? "ssl" : "requiressl");
        if (is_on && !texts->sslmode)
            texts->sslmode = "require";
    }
    return true;
}

static bool gather_variables(tb_arena *arena, tb_pg_option_texts *texts, tb_error *err)
{
    for (const option *each = options; each < options + TB_COUNT(options); each++)
        if (!offer(texts, each, variable(each->variable), err))
            return false;
    for (size_t i = 0; i < TB_COUNT(setting_variables); i++) {
        tb_pair setting = {setting_variables[i].name, tb_str_of(variable(setting_variables[i].variable))};
        if (setting.value.data && !tb_str_is_nocase(setting.value, "default") &&
            !tb_pairs_get_nocase(texts->settings, setting.name).data)
            TB_PUSH(arena, &texts->settings, setting);
    }
    return true;
}

bool tb_pg_gather_options(tb_arena *arena, tb_pairs given, tb_pg_option_texts *texts, tb_error *err)
{
    *texts = (tb_pg_option_texts){0};
    if (!gather_given(arena, given, texts, err) || !fold_ssl_flags(texts, err))
        return false;
    const char *service = texts->service ? texts->service : variable("PGSERVICE");
    if (service && (!gather_service(arena, service, texts, err) || !fold_ssl_flags(texts, err)))
        return false;
    return gather_variables(arena, texts, err) && fold_ssl_flags(texts, err);
}
