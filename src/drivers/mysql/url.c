#include "drivers/mysql/url.h"

/* The URLs that hosting services hand out ask for TLS in the words of MySQL's own client. */
static bool translate_ssl_mode(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err)
{
    (void)scheme;
    static const char *const modes[] = {"disabled", "preferred", "required", "verify_ca", "verify_identity", NULL};
    static const char *const ours[] = {"false", "preferred", "skip-verify", "true", "true"};
    TB_EACH (option, url->query) {
        if (tb_words_index(TB_WORDS("ssl-mode", "ssl_mode", "sslmode"), tb_str_lower(arena, tb_str_of(option->name))) <
            0)
            continue;
        int mode = tb_words_index(modes, tb_str_lower(arena, option->value));
        if (mode < 0)
            return tb_fail(err, TB_ERR_CONFIG, "the URL's ssl-mode must be %s",
                           tb_names_join(arena, tb_names_of(arena, modes), " or "));
        *option = (tb_pair){"tls", tb_str_of(ours[mode])};
    }
    return true;
}

#define FORM(usual_scheme, port, ...) \
    .schemes = TB_WORDS(usual_scheme, __VA_ARGS__), .example = usual_scheme "://USER@HOST/DATABASE", \
    .default_port = (port), .path = TB_WORDS("database")

const tb_url_form tb_mysql_url = {FORM("mysql", "3306", "mariadb"), .options = "queryParams",
                                  .adjust = translate_ssl_mode};
const tb_url_form tb_tidb_url = {FORM("tidb", "4000", "mysql")};
const tb_url_form tb_oceanbase_url = {FORM("oceanbase", "2881", "mysql")};
const tb_url_form tb_singlestore_url = {FORM("singlestore", "3306", "mysql"), .options = "connectionParams",
                                        .adjust = translate_ssl_mode};
const tb_url_form tb_mindsdb_url = {FORM("mindsdb", "47335", "mysql")};
