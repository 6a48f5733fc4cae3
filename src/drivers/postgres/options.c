#include "drivers/postgres/options.h"

#include "base/log.h"
#include "base/number.h"
#include "base/system.h"
#include "drivers/postgres/user_files.h"
#include "os/file.h"

#include <limits.h>

enum { DEFAULT_CONNECT_SECONDS = 10, DEFAULT_PORT = 5432, TLS_1_0 = 0x0301, TLS_1_2 = 0x0303 };

#define LINUX_SOCKET_FOLDER "/var/run/postgresql"
#define SOCKET_PREFIX "/.s.PGSQL."

const char *const tb_pg_auth_method_names[] = {"none", "password", "md5",   "scram-sha-256",
                                               "gss",  "sspi",     "oauth", NULL};

/* Keeps the first fault, so that the options can be read one after another and checked once. */
typedef struct {
    tb_error *err;
    bool failed;
} reader;

/* The index of `text` among `words`, in any case. */
static int choose(reader *self, const char *name, const char *text, const char *const *words, int fallback)
{
    if (!text || self->failed)
        return fallback;
    for (int i = 0; words[i]; i++)
        if (tb_str_is_nocase(tb_str_of(text), words[i]))
            return i;
    self->failed = true;
    tb_arena *arena = self->err->arena;
    tb_error_set(self->err, TB_ERR_CONFIG, "\"%s\" must be %s, not \"%s\"", name,
                 tb_names_join(arena, tb_names_of(arena, words), " or "), text);
    return fallback;
}

/* As in libpq, a negative number counts as zero. */
static int number(reader *self, const char *name, const char *text, int fallback)
{
    int64_t value;
    if (!text || self->failed)
        return fallback;
    if (tb_parse_int(tb_str_trim(tb_str_of(text)), &value))
        return (int)TB_MIN(TB_MAX(value, 0), INT_MAX);
    self->failed = true;
    tb_error_set(self->err, TB_ERR_CONFIG, "\"%s\" must be a whole number", name);
    return fallback;
}

#define CHOOSE(name, fallback, ...) choose(self, #name, options->texts.name, TB_WORDS(__VA_ARGS__), fallback)
#define NUMBER(name, fallback) number(self, #name, options->texts.name, fallback)
#define TLS_VERSIONS "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"

static void read_network(reader *self, tb_pg_options *options)
{
    int seconds = NUMBER(connect_timeout, 0);
    options->timeout = (seconds ? seconds : DEFAULT_CONNECT_SECONDS) * TB_SECOND;
    tb_keepalive *keepalive = &options->keepalive;
    keepalive->disabled = !NUMBER(keepalives, 1);
    keepalive->idle_seconds = NUMBER(keepalives_idle, tb_default_keepalive.idle_seconds);
    keepalive->interval_seconds = NUMBER(keepalives_interval, tb_default_keepalive.interval_seconds);
    keepalive->count = NUMBER(keepalives_count, tb_default_keepalive.count);
    keepalive->unacknowledged_milliseconds = NUMBER(tcp_user_timeout, tb_default_keepalive.unacknowledged_milliseconds);
    options->shuffles_hosts = CHOOSE(load_balance_hosts, 0, "disable", "random");
    options->target = (tb_pg_target)CHOOSE(target_session_attrs, TB_PG_ANY_SERVER, "any", "read-write", "read-only",
                                           "primary", "standby", "prefer-standby");
}

static bool trusts_system(const tb_pg_options *options)
{
    return tb_str_is(tb_str_of(options->texts.sslrootcert), "system");
}

static void read_tls(reader *self, tb_pg_options *options)
{
    options->sslmode = (tb_pg_sslmode)CHOOSE(sslmode, trusts_system(options) ? TB_PG_SSL_VERIFY_FULL : TB_PG_SSL_PREFER,
                                             "disable", "allow", "prefer", "require", "verify-ca", "verify-full");
    options->starts_with_tls = CHOOSE(sslnegotiation, 0, "postgres", "direct");
    options->sends_name = !options->texts.sslsni || options->texts.sslsni[0] == '1';
    options->min_tls_version = TLS_1_0 + CHOOSE(ssl_min_protocol_version, TLS_1_2 - TLS_1_0, TLS_VERSIONS);
    if (options->texts.ssl_max_protocol_version)
        options->max_tls_version = TLS_1_0 + CHOOSE(ssl_max_protocol_version, 0, TLS_VERSIONS);
    options->client_certificate = (tb_pg_demand)CHOOSE(sslcertmode, TB_PG_IF_POSSIBLE, "disable", "allow", "require");
    options->channel_binding = (tb_pg_demand)CHOOSE(channel_binding, TB_PG_IF_POSSIBLE, "disable", "prefer", "require");
}

/* Either the methods that are allowed, or with "!" those that are not. */
static bool read_auth_methods(tb_pg_options *options, tb_error *err)
{
    tb_str rest = tb_str_of(options->texts.require_auth);
    bool lists_refused = !rest.data || tb_str_starts(rest, "!");
    unsigned listed = 0;
    for (tb_str word; tb_str_next(&rest, ',', &word);) {
        word = tb_str_trim(word);
        if (tb_str_skip(&word, "!") != lists_refused)
            return tb_fail(err, TB_ERR_CONFIG, "\"require_auth\" cannot have methods both with and without \"!\"");
        int method = tb_words_index(tb_pg_auth_method_names, word);
        if (method < 0)
            return tb_fail(err, TB_ERR_CONFIG, "\"require_auth\" has the unknown method \"%.*s\"", TB_STR_ARG(word));
        listed |= 1U << method;
    }
    options->auth_methods = lists_refused ? ~listed : listed;
    return true;
}

static bool check_demands(const tb_pg_options *options, tb_pg_demand gss_encryption, tb_error *err)
{
    const char *problem = NULL;
    const char *protocol = options->texts.min_protocol_version;
    if (gss_encryption == TB_PG_ALWAYS)
        problem =
            "\"gssencmode\" (or PGGSSENCMODE) is require, but GSSAPI encryption is not supported; use \"sslmode\"";
    else if (protocol && strcmp(protocol, "3.0") != 0)
        problem = "\"min_protocol_version\" can only be 3.0";
    else if (trusts_system(options) && options->sslmode != TB_PG_SSL_VERIFY_FULL)
        problem = "\"sslrootcert\" is system, which needs the \"sslmode\" verify-full";
    else if (options->starts_with_tls && options->sslmode < TB_PG_SSL_REQUIRE)
        problem = "\"sslnegotiation\" is direct, which needs the \"sslmode\" require, verify-ca or verify-full";
    else if (options->max_tls_version && options->max_tls_version < options->min_tls_version)
        problem = "\"ssl_max_protocol_version\" is below \"ssl_min_protocol_version\", which is TLSv1.2 by default";
    if (problem)
        return tb_fail(err, TB_ERR_CONFIG, "%s", problem);
    return true;
}

static void fill_defaults(tb_arena *arena, tb_pg_option_texts *texts)
{
    char name[256];
    if (!texts->user)
        texts->user = tb_user_name(name, sizeof name) ? tb_text_copy(arena, name) : "";
    if (!texts->dbname)
        texts->dbname = texts->user;
    if (!texts->krbsrvname)
        texts->krbsrvname = "postgres";
}

bool tb_pg_read_options(tb_arena *arena, tb_pairs given, tb_pg_options *options, tb_error *err)
{
    *options = (tb_pg_options){0};
    if (!tb_pg_gather_options(arena, given, &options->texts, err))
        return false;
    fill_defaults(arena, &options->texts);
    reader *self = &(reader){.err = err};
    read_network(self, options);
    read_tls(self, options);
    options->delegates = NUMBER(gssdelegation, 0);
    tb_pg_demand gss_encryption = (tb_pg_demand)CHOOSE(gssencmode, TB_PG_NEVER, "disable", "prefer", "require");
    return !self->failed && read_auth_methods(options, err) && check_demands(options, gss_encryption, err);
}

/* An empty item is NULL. */
static tb_names split_list(tb_arena *arena, const char *text)
{
    tb_names items = {0};
    for (tb_str rest = tb_str_of(text), item; tb_str_next(&rest, ',', &item);) {
        item = tb_str_trim(item);
        if (tb_str_ends(item, "]") && tb_str_skip(&item, "[")) /* IPv6, as in a URL */
            item.len--;
        TB_PUSH(arena, &items, item.len ? tb_str_copy(arena, item).data : NULL);
    }
    return items;
}

static const char *item_at(tb_names list, size_t index)
{
    return index < list.count ? list.items[index] : NULL;
}

static const char *default_host(void)
{
    if (!TB_HAS_UNIX_FOLDERS)
        return "localhost";
    return access(LINUX_SOCKET_FOLDER, F_OK) == 0 ? LINUX_SOCKET_FOLDER : "/tmp";
}

bool tb_pg_list_hosts(tb_arena *arena, const tb_pg_options *options, tb_pg_hosts *hosts, tb_error *err)
{
    tb_names names = split_list(arena, options->texts.host);
    tb_names addresses = split_list(arena, options->texts.hostaddr);
    tb_names ports = split_list(arena, options->texts.port);
    size_t count = TB_MAX(TB_MAX(names.count, addresses.count), 1);
    if (names.count && addresses.count && names.count != addresses.count)
        return tb_fail(err, TB_ERR_CONFIG, "\"host\" lists %zu and \"hostaddr\" %zu", names.count, addresses.count);
    if (ports.count > 1 && ports.count != count)
        return tb_fail(err, TB_ERR_CONFIG, "\"port\" lists %zu ports for %zu hosts", ports.count, count);
    for (size_t i = 0; i < count; i++) {
        const char *port_text = item_at(ports, ports.count > 1 ? i : 0);
        int64_t port = DEFAULT_PORT;
        if (port_text && (!tb_parse_int(tb_str_of(port_text), &port) || port < 1 || port > UINT16_MAX))
            return tb_fail(err, TB_ERR_CONFIG, "\"port\" must be a number from 1 to 65535, not \"%s\"", port_text);
        tb_host host = {.name = item_at(names, i), .numeric = item_at(addresses, i), .port = (int)port};
        if (!host.name)
            host.name = host.numeric ? host.numeric : default_host();
        if (!host.numeric && tb_is_socket_path(host.name))
            host.name = tb_format(arena, "%s" SOCKET_PREFIX "%d", host.name, host.port).data;
        TB_PUSH(arena, hosts, host);
    }
    return true;
}

/* The password file knows a socket by its folder, and the usual folder as localhost. */
static const char *name_in_password_file(tb_arena *arena, const tb_host *host)
{
    if (host->numeric || !tb_is_socket_path(host->name))
        return host->name;
    tb_str folder = tb_str_copy(arena, (tb_str){host->name, (size_t)(strrchr(host->name, '/') - host->name)});
    return tb_str_is(folder, default_host()) ? "localhost" : folder.data;
}

const char *tb_pg_stored_password(tb_arena *arena, const tb_pg_options *options, const tb_host *host, const char *user)
{
    const char *path = tb_pg_user_file(arena, options->texts.passfile, ".pgpass", "pgpass.conf");
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return NULL;
    tb_error err = {.arena = arena};
    tb_str file;
    if (!S_ISREG(status.st_mode) || tb_file_mode_allows(&status, 077)) {
        tb_log(TB_WARN, "the password file \"%s\" is not used: it must be a plain file with the mode 0600", path);
        return NULL;
    }
    if (!tb_read_file(arena, path, TB_PG_MAX_USER_FILE, &file, &err)) {
        tb_log(TB_WARN, "the password file is not used: %s", err.message.data);
        return NULL;
    }
    tb_pg_password_key key = {name_in_password_file(arena, host), tb_format(arena, "%d", host->port).data,
                              options->texts.dbname, user};
    return tb_pg_find_password(arena, file, key);
}
