#include "drivers/postgres/url.h"

#include "drivers/postgres/options.h"

/* What the URL leaves out comes from where libpq would find it: a service, PGUSER and its kin, or the user's name. */
static bool add_defaults(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err)
{
    (void)scheme;
    tb_pairs given = {0};
    tb_str service = tb_pairs_get(url->query, "service"), user = tb_pairs_get(url->query, "user");
    if (service.data)
        TB_PUSH(arena, &given, (tb_pair){"service", service});
    if (user.data || url->user)
        TB_PUSH(arena, &given, (tb_pair){"user", user.data ? user : tb_str_of(url->user)});
    TB_EACH (option, url->query)
        if (strcmp(option->name, "dbname") == 0)
            option->name = "database";
    bool has_port = false;
    TB_EACH (port, url->ports)
        has_port |= **port != '\0';
    if (url->user && url->path.count && has_port)
        return true;

    tb_pg_options options;
    if (!tb_pg_read_options(arena, given, &options, err))
        return false;
    url->user = options.texts.user;
    if (!url->path.count && options.texts.dbname)
        TB_PUSH(arena, &url->path, options.texts.dbname);
    if (!url->hosts.count && options.texts.host)
        TB_PUSH(arena, &url->hosts, options.texts.host);
    if (!has_port && options.texts.port) {
        url->ports.count = 0;
        TB_PUSH(arena, &url->ports, options.texts.port);
    }
    return true;
}

#define FORM(usual_scheme, port) \
    .example = usual_scheme "://USER@HOST/DATABASE", .default_port = (port), .path = TB_WORDS("database"), \
    .takes_host_lists = true, .adjust = add_defaults

const tb_url_form tb_postgres_url = {
    .schemes = TB_WORDS("postgres", "postgresql"), FORM("postgres", "5432"), .options = "queryParams"};

/* Its own tools hand out postgresql:// URLs, which mean PostgreSQL only where no `type` says otherwise. */
const tb_url_form tb_cockroachdb_url = {
    .schemes = TB_WORDS("cockroachdb", "postgres", "postgresql"),
    FORM("cockroachdb", "26257"),
    .options = "queryParams",
    .starter_fields = "enableWriteMode: true # leaves it to writeMode\n",
};

const tb_url_form tb_yugabytedb_url = {.schemes = TB_WORDS("yugabytedb", "postgres", "postgresql"),
                                       FORM("yugabytedb", "5433")};
