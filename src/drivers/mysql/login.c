#include "drivers/mysql/login.h"

#include "base/log.h"
#include "base/system.h"
#include "build_info.h"
#include "drivers/mysql/greeting.h"
#include "drivers/mysql/traffic.h"
#include "net/hooks.h"
#include "net/http_client.h"
#include "net/relay.h"

#include <errno.h>
#include <mysqld_error.h>
#include <stdio.h>

enum { CONNECT_SECONDS = 10, KILL_SECONDS = 2 };

/* Options of Connector/C 3.4.0 and 3.4.2. Which version is there may show only when the program runs. */
enum { OPTION_BULK_UNIT_RESULTS = 7030, OPTION_VERIFICATION_CALLBACK = 7031 };

static bool library_verifies_leniently; /* set once, before the first login */

/* One login. The library's callbacks carry no context, so they find it in `current`. */
typedef struct {
    const tb_mysql_config *config;
    bool only_kills;
    tb_credentials credentials;
    tb_mysql_login *login;

    /* Of the attempt that is under way. */
    tb_mysql_tls tls;
    tb_deadline deadline;
    tb_error *err;
    bool is_refused; /* by us, for the reason in `err` */
    bool awaits_greeting;
    char greeting[TB_MYSQL_MAX_GREETING];
    size_t greeting_len;
} logging_in;

static _Thread_local logging_in *current;

/* The library cannot be told to stop, but it cannot send anything on a socket that is shut. */
static void refuse(logging_in *self, int socket)
{
    self->is_refused = true;
    tb_socket_sever(socket);
}

/* The library's every wait for its socket. On Windows it takes all but -1 for a connection that was made. */
static int wait_for_socket(my_socket socket, my_bool to_read, int milliseconds)
{
    logging_in *self = current;
    if (self && self->login->relay && !tb_relay_admit(self->login->relay, (int)socket, self->deadline, self->err))
        refuse(self, (int)socket);
    /* During a login there is no session yet for another thread to kill or sever, so its deadline counts. */
    tb_deadline deadline = self ? self->deadline : (tb_deadline){0};
    if (!self && milliseconds > 0)
        deadline = tb_deadline_within(deadline, milliseconds * TB_MILLISECOND);
    tb_arena scratch = {0};
    struct pollfd watched = {.fd = (int)socket, .events = to_read ? POLLIN : POLLOUT};
    bool is_ready = tb_poll_until(&watched, 1, deadline, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    if (!is_ready) {
        errno = ETIMEDOUT;
        return -1;
    }
    if (!to_read && (watched.revents & POLLERR)) {
        errno = tb_socket_connect_result((int)socket);
        return -1;
    }
    return 1;
}

/* Unless it verifies, the library does without TLS where the server offers none. */
static void check_greeting(int direction, MYSQL *mysql, const unsigned char *bytes, size_t count)
{
    logging_in *self = current;
    if (!self || !self->awaits_greeting || direction != TB_MYSQL_TRAFFIC_READ || count == SIZE_MAX)
        return;
    count = TB_MIN(count, sizeof self->greeting - self->greeting_len);
    memcpy(self->greeting + self->greeting_len, bytes, count);
    self->greeting_len += count;
    tb_mysql_greeting greeting = tb_mysql_read_greeting((tb_str){self->greeting, self->greeting_len});
    self->awaits_greeting = greeting == TB_MYSQL_GREETING_INCOMPLETE;
    if (greeting == TB_MYSQL_GREETING_LACKS_TLS) {
        tb_error_set(self->err, TB_ERR_TOOL, "TLS is required, but the server does not support it");
        refuse(self, (int)mysql_get_socket(mysql));
    }
}

/* How the library's MARIADB_TLS starts, in ma_tls.h. */
typedef struct {
    void *data, *pvio;
    struct ssl_st *session;
} library_tls;

/* From 3.4 the library takes any certificate from a loopback address. From others it takes one that it cannot verify
 * if the server turns out to know the password, for which it sends a proof of that first. */
static int check_certificate(const library_tls *tls, unsigned checks)
{
    (void)checks;
    logging_in *self = current;
    MYSQL *mysql = self->login->mysql;
    if (!tb_tls_verify_peer(tls->session, &(tb_link_tls){0}, self->config->host, self->err)) {
        refuse(self, (int)mysql_get_socket(mysql));
        return 1;
    }
#if MARIADB_PACKAGE_VERSION_ID >= 30402
    mysql->net.tls_verify_status = 0; /* a bundled library may not have found the system's roots */
#endif
    return 0;
}

static bool take_over_verification(MYSQL *mysql, tb_error *err)
{
    const char *tls_library = NULL;
    if (!library_verifies_leniently)
        return true;
    mariadb_get_infov(mysql, MARIADB_TLS_LIBRARY, (void *)&tls_library);
    bool takes_callback =
        mysql_optionsv(mysql, (enum mysql_option)OPTION_VERIFICATION_CALLBACK, check_certificate) == 0;
    if (!takes_callback || !tb_str_starts(tb_str_of(tls_library), "OpenSSL"))
        return tb_fail(err, TB_ERR_TOOL, "verified TLS needs MariaDB Connector/C 3.3, or 3.4.2 or later with OpenSSL");
    return true;
}

static void set_up_library(void)
{
    mysql_library_init(0, NULL, NULL);
    ma_pvio_register_callback(true, check_greeting);
    MYSQL *probe = tb_must(mysql_init(NULL)); /* only 3.4 and later know this option */
    library_verifies_leniently = mysql_options(probe, (enum mysql_option)OPTION_BULK_UNIT_RESULTS, &(my_bool){0}) == 0;
    mysql_close(probe);
}

static void set_number(MYSQL *mysql, enum mysql_option option, unsigned number)
{
    mysql_options(mysql, option, &number);
}

static void set_flag(MYSQL *mysql, enum mysql_option option, bool flag)
{
    mysql_options(mysql, option, &(my_bool){(my_bool)flag});
}

static unsigned whole_seconds(int64_t nanoseconds)
{
    return (unsigned)TB_MIN((nanoseconds + TB_SECOND - 1) / TB_SECOND, INT32_MAX / 1000);
}

static int64_t timeout_of(const logging_in *self)
{
    int64_t given = self->config->connect_timeout.nanoseconds;
    if (self->only_kills)
        return KILL_SECONDS * TB_SECOND;
    return given ? TB_MIN(given, INT32_MAX * TB_MILLISECOND) : CONNECT_SECONDS * TB_SECOND;
}

static bool demands_tls(const logging_in *self)
{
    return self->tls == TB_TLS_VERIFIED || (self->tls == TB_TLS_UNVERIFIED && !self->config->allow_plaintext);
}

static void set_login_options(MYSQL *mysql, const logging_in *self, bool is_encrypted)
{
    const tb_mysql_config *config = self->config;
    set_number(mysql, MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP); /* even to "localhost" */
    set_number(mysql, MYSQL_OPT_CONNECT_TIMEOUT, whole_seconds(timeout_of(self)));
    set_number(mysql, MYSQL_OPT_LOCAL_INFILE, config->allow_all_files);
    set_flag(mysql, MYSQL_OPT_SSL_ENFORCE, self->tls != TB_TLS_OFF);
    set_flag(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, self->tls == TB_TLS_VERIFIED);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(mysql, MARIADB_OPT_IO_WAIT, wait_for_socket);

    bool allow_cleartext = config->allow_cleartext || (self->credentials.is_token && is_encrypted);
    char plugins[160];
    snprintf(plugins, sizeof plugins, "caching_sha2_password,sha256_password,client_ed25519%s%s%s",
             config->allow_native ? ",mysql_native_password" : "", config->allow_old ? ",mysql_old_password" : "",
             allow_cleartext ? ",mysql_clear_password" : "");
    mysql_optionsv(mysql, MARIADB_OPT_RESTRICTED_AUTH, plugins);
}

/* Gives the flags to connect with. */
static unsigned long set_session_options(MYSQL *mysql, const tb_mysql_config *config)
{
    set_number(mysql, MYSQL_OPT_WRITE_TIMEOUT, whole_seconds(config->write_timeout.nanoseconds));
    mysql_optionsv(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", tb_user_agent());
    TB_EACH (attribute, config->attributes)
        mysql_optionsv(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, attribute->name, attribute->value.data);
    TB_EACH (statement, config->preparations)
        mysql_options(mysql, MYSQL_INIT_COMMAND, *statement);
    if (config->compress)
        mysql_options(mysql, MYSQL_OPT_COMPRESS, NULL);
    return CLIENT_MULTI_RESULTS | (config->multi_statements ? CLIENT_MULTI_STATEMENTS : 0) |
           (config->found_rows ? CLIENT_FOUND_ROWS : 0);
}

static bool connect_library(logging_in *self, const char *host, unsigned port)
{
    MYSQL *mysql = self->login->mysql;
    const tb_credentials *credentials = &self->credentials;
    const char *database = self->only_kills ? NULL : self->config->database;
    unsigned long flags = 0;
    if (self->only_kills)
        set_number(mysql, MYSQL_OPT_READ_TIMEOUT, KILL_SECONDS);
    else
        flags = set_session_options(mysql, self->config);
    /* Texts are never NULL here, or the library would look for them in the environment. */
    const char *user = credentials->user ? credentials->user : "";
    const char *password = credentials->user && credentials->password ? credentials->password : "";
    current = self;
    bool is_in = mysql_real_connect(mysql, host, user, password, database && *database ? database : NULL, port, NULL,
                                    flags) != NULL;
    if (is_in && !self->only_kills && self->config->variant->preference)
        mysql_query(mysql, self->config->variant->preference);
    current = NULL;
    return is_in && !self->is_refused;
}

static tb_attempt explain_failure(const logging_in *self)
{
    MYSQL *mysql = self->login->mysql;
    unsigned code = mysql_errno(mysql);
    if (self->is_refused)
        return TB_ATTEMPT_FAILED;
    bool is_full = code == ER_CON_COUNT_ERROR || code == ER_TOO_MANY_USER_CONNECTIONS || code == ER_USER_LIMIT_REACHED;
    tb_error_set(self->err, is_full ? TB_ERR_FULL : TB_ERR_TOOL, "Error %u (%s): %s", code, mysql_sqlstate(mysql),
                 mysql_error(mysql));
    if (tb_deadline_passed(self->deadline))
        tb_error_prefix(self->err, "timed out waiting for the server");
    bool is_hopeless = code == ER_ACCESS_DENIED_ERROR || code == ER_DBACCESS_DENIED_ERROR || code == ER_BAD_DB_ERROR;
    return is_hopeless ? TB_ATTEMPT_FATAL : TB_ATTEMPT_FAILED;
}

/* `is_tunnelled`: a hook's link has TLS already. */
static tb_attempt try_server(logging_in *self, const char *host, unsigned port, bool is_tunnelled, tb_deadline deadline,
                             tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_library);
    tb_mysql_login *login = self->login;
    self->tls = is_tunnelled ? TB_TLS_OFF : self->config->tls;
    self->deadline = deadline;
    self->err = err;
    self->is_refused = false;
    self->awaits_greeting = demands_tls(self);
    self->greeting_len = 0;
    if (self->tls != TB_TLS_OFF) {
        if (!tb_library_load(TB_LIBRARY_SSL, err))
            return TB_ATTEMPT_FATAL;
        tb_tls_forget_errors();
    }

    login->mysql = tb_must(mysql_init(NULL));
    set_login_options(login->mysql, self, is_tunnelled || demands_tls(self));
    tb_attempt outcome = TB_ATTEMPT_SUCCEEDED;
    if (self->tls == TB_TLS_VERIFIED && !take_over_verification(login->mysql, err))
        outcome = TB_ATTEMPT_FATAL;
    else if (!connect_library(self, host, port))
        outcome = explain_failure(self);
    if (outcome != TB_ATTEMPT_SUCCEEDED) {
        mysql_close(login->mysql);
        login->mysql = NULL;
        if (self->tls != TB_TLS_OFF) /* a worker that fails to kill its query reads on */
            tb_tls_forget_errors();
        return outcome;
    }
    login->has_tls = mysql_get_ssl_cipher(login->mysql) != NULL;
    login->session.id = mysql_thread_id(login->mysql);
    return TB_ATTEMPT_SUCCEEDED;
}

static tb_attempt try_address(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    logging_in *self = context;
    tb_mysql_session_id *session = &self->login->session;
    const char *numeric = tb_address_text(err->arena, address);
    snprintf(session->address, sizeof session->address, "%s", numeric ? numeric : self->config->host);
    return try_server(self, session->address, self->config->port_number, false, deadline, err);
}

static bool try_hook(logging_in *self, tb_deadline deadline, tb_error *err)
{
    const tb_hooks *hooks = self->config->hooks;
    tb_mysql_login *login = self->login;
    tb_link *link = hooks->dial.run(hooks->dial.context, deadline, err);
    if (!link)
        return false;
    bool is_tunnelled = tb_link_stream(link).tls != NULL;
    login->relay = tb_relay_open(link, err);
    if (!login->relay)
        return false;
    if (!is_tunnelled && self->config->tls == TB_TLS_VERIFIED) /* the library would check the relay's name */
        return tb_fail(err, TB_ERR_TOOL, "TLS cannot be verified through this source's own way of connecting");
    unsigned port = (unsigned)tb_relay_port(login->relay);
    return try_server(self, TB_RELAY_HOST, port, is_tunnelled, deadline, err) == TB_ATTEMPT_SUCCEEDED;
}

/* `address` may be empty. */
static bool reach(logging_in *self, const char *address, const tb_stop *stop, tb_error *err)
{
    const tb_mysql_config *config = self->config;
    tb_deadline deadline = tb_deadline_within((tb_deadline){.stop = stop}, timeout_of(self));
    self->credentials = (tb_credentials){.user = config->user};
    if (!tb_secret_read(&config->password, err->arena, &self->credentials.password, err))
        return false;
    if (!tb_hooks_get_credentials(config->hooks, err->arena, &self->credentials, deadline, err))
        return false;
    if (config->hooks->dial.run)
        return try_hook(self, deadline, err);
    /* The library verifies the name that it connects to, so here it has to choose the address too. */
    if (config->tls == TB_TLS_VERIFIED)
        return try_server(self, config->host, config->port_number, false, deadline, err) == TB_ATTEMPT_SUCCEEDED;
    tb_host host = {.name = config->host, .numeric = *address ? address : NULL, .port = (int)config->port_number};
    tb_failover failover = {.hosts = &host,
                            .host_count = 1,
                            .timeout = timeout_of(self),
                            .deadline = {.stop = stop},
                            .attempt = try_address,
                            .context = self};
    return tb_try_hosts(&failover, err);
}

bool tb_mysql_log_in(const tb_mysql_config *config, const tb_stop *stop, tb_mysql_login *login, tb_error *err)
{
    *login = (tb_mysql_login){0};
    if (reach(&(logging_in){.config = config, .login = login}, "", stop, err))
        return true;
    tb_mysql_log_out(login);
    return false;
}

void tb_mysql_log_out(tb_mysql_login *login)
{
    if (login->mysql)
        mysql_close(login->mysql);
    tb_relay_close(login->relay);
}

void tb_mysql_kill_query(const tb_mysql_config *config, const tb_mysql_session_id *session)
{
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    tb_mysql_login login = {0};
    if (reach(&(logging_in){.config = config, .only_kills = true, .login = &login}, session->address, NULL, &err))
        mysql_query(login.mysql, tb_format(&scratch, "KILL QUERY %lu", session->id).data);
    else
        tb_log(TB_DEBUG, "unable to cancel a statement: %s", err.message.data);
    tb_mysql_log_out(&login);
    tb_arena_release(&scratch);
}
