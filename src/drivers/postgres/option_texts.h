/* The connection options of libpq as text, gathered from the places where they can be written. */
#pragma once

#include "base/error.h"

/* Each is NULL if it is unset or empty. */
typedef struct {
    const char *service, *servicefile;
    const char *host, *hostaddr, *port, *dbname, *target_session_attrs, *load_balance_hosts, *connect_timeout;
    const char *keepalives, *keepalives_idle, *keepalives_interval, *keepalives_count, *tcp_user_timeout;
    const char *user, *password, *passfile, *require_auth, *channel_binding, *requirepeer;
    const char *sslmode, *requiressl, *ssl, *sslnegotiation, *sslsni, *sslrootcert, *sslcrl, *sslcrldir;
    const char *sslcertmode, *sslcert, *sslkey, *sslpassword, *ssl_min_protocol_version, *ssl_max_protocol_version;
    const char *gssencmode, *krbsrvname, *gssdelegation, *min_protocol_version;
    const char *options, *application_name;

    tb_pairs settings; /* for the server */
} tb_pg_option_texts;

/* An option comes from the last pair of `given` that has it, or else from the service file, or else from its PG*
 * variable. A pair that is no option is a setting. */
bool tb_pg_gather_options(tb_arena *arena, tb_pairs given, tb_pg_option_texts *texts, tb_error *err);

/* A file of the user's if it exists, or NULL: `in_home` under the home folder, or on Windows in %APPDATA%\postgresql.
 * With `named`, that file is meant instead. */
const char *tb_pg_user_file(tb_arena *arena, const char *named, const char *in_home, const char *on_windows);

enum { TB_PG_MAX_USER_FILE = 16 << 20 };
