#include "drivers/mssql/sign_in.h"

#include "base/encoding.h"
#include "net/http_client.h"

#include <openssl/ssl.h>

enum { MAX_MESSAGE = 64 << 10, MAX_HANDSHAKE_ROUNDS = 32, MAX_APPLICATION_NAME = 128 };
enum { TOO_MANY_CONNECTIONS = 17809, AZURE_SESSION_LIMIT = 10928 };

#define NOT_TDS "the server does not speak SQL Server's protocol"

bool tb_tds_send(tb_link *link, tb_tds_type type, tb_str message, tb_deadline deadline, tb_error *err)
{
    return tb_link_write(link, tb_tds_packets(err->arena, type, message), deadline, err);
}

static bool read_exactly(tb_link *link, char *out, size_t size, tb_deadline deadline, tb_error *err)
{
    for (size_t done = 0; done < size;) {
        size_t got = tb_link_read(link, out + done, size - done, deadline, err);
        if (!got)
            return false;
        done += got;
    }
    return true;
}

static bool receive_packet(tb_link *link, tb_buf *message, bool *is_last, tb_deadline deadline, tb_error *err)
{
    unsigned char header[TB_TDS_HEADER_SIZE];
    if (!read_exactly(link, (char *)header, sizeof header, deadline, err))
        return false;
    size_t size = (size_t)header[2] << 8 | header[3];
    bool is_known = header[0] == TB_TDS_REPLY || header[0] == TB_TDS_PRELOGIN || header[0] == TB_TDS_LOGIN;
    if (!is_known || size <= sizeof header || !tb_buf_reserve(message, size - sizeof header))
        return tb_fail(err, TB_ERR_TOOL, NOT_TDS);
    if (!read_exactly(link, message->data + message->len, size - sizeof header, deadline, err))
        return false;
    message->len += size - sizeof header;
    *is_last = header[1] & TB_TDS_LAST_PACKET;
    return true;
}

bool tb_tds_receive(tb_link *link, tb_str *message, tb_deadline deadline, tb_error *err)
{
    tb_buf received = tb_buf_new(err->arena, MAX_MESSAGE);
    for (bool is_last = false; !is_last;)
        if (!receive_packet(link, &received, &is_last, deadline, err))
            return false;
    *message = tb_buf_str(&received);
    return true;
}

/* Before TDS 8 the handshake travels inside PRELOGIN packets, and only what follows it is bare TLS. */
static bool shake_hands(tb_link *link, SSL *session, tb_deadline deadline, tb_error *err)
{
    BIO *in = tb_must(BIO_new(BIO_s_mem())), *out = tb_must(BIO_new(BIO_s_mem()));
    SSL_set_bio(session, in, out);
    for (int round = 0; round < MAX_HANDSHAKE_ROUNDS; round++) {
        tb_progress made = tb_stream_shake_hands((tb_stream){.fd = -1, .tls = session});
        if (tb_progress_failed(made) && SSL_get_verify_mode(session) && SSL_get_verify_result(session) != X509_V_OK)
            return tb_fail(err, TB_ERR_TOOL, "the server's certificate is refused: %s",
                           X509_verify_cert_error_string(SSL_get_verify_result(session)));
        if (tb_progress_failed(made))
            return tb_fail(err, TB_ERR_TOOL, "TLS failed: %s", tb_progress_problem(made));
        char *pending;
        size_t size = (size_t)BIO_get_mem_data(out, &pending);
        if (size && !tb_tds_send(link, TB_TDS_PRELOGIN, (tb_str){pending, size}, deadline, err))
            return false;
        (void)BIO_reset(out);
        if (made.moved)
            return true;
        tb_buf packet = tb_buf_new(err->arena, MAX_MESSAGE);
        if (!receive_packet(link, &packet, &(bool){0}, deadline, err))
            return false;
        BIO_write(in, packet.data, (int)packet.len);
    }
    return tb_fail(err, TB_ERR_TOOL, "TLS failed: the handshake does not end");
}

static bool start_tls(tb_link *link, const char *host, bool verifies, tb_deadline deadline, tb_error *err)
{
    tb_link_tls tls = {.enabled = true,
                       .skip_certificate_check = !verifies,
                       .skip_name_check = !verifies,
                       .max_version = TLS1_2_VERSION};
    SSL *session = tb_tls_client_new(&tls, host, err);
    if (!session)
        return false;
    if (!shake_hands(link, session, deadline, err)) {
        SSL_free(session);
        return false;
    }
    tb_link_adopt_tls(link, session);
    return true;
}

typedef struct {
    const tb_mssql_config *config;
    tb_arena *arena;    /* outlasts the error's, which may be one attempt's */
    tb_tds_login login; /* its `server` is the host that is tried */
    int port;
    tb_mssql_tls tls;
    tb_link *link;
    tb_str answer;
    tb_tds_welcome welcome;
    bool lacks_tls; /* the server said so, and ends the connection */
    bool is_full;
} attempt;

static bool negotiate(attempt *self, tb_deadline deadline, tb_error *err)
{
    bool has_tls = tb_link_stream(self->link).tls != NULL;
    bool wants_tls = !has_tls && self->tls != TB_MSSQL_NO_TLS;
    tb_str answer, offer = tb_tds_prelogin(err->arena, wants_tls ? TB_TDS_ENCRYPTED : TB_TDS_UNENCRYPTED);
    if (!tb_tds_send(self->link, TB_TDS_PRELOGIN, offer, deadline, err) ||
        !tb_tds_receive(self->link, &answer, deadline, err))
        return false;
    tb_tds_encryption theirs;
    if (!tb_tds_read_prelogin(answer, &theirs))
        return tb_fail(err, TB_ERR_TOOL, NOT_TDS);
    if (!wants_tls) {
        if (!has_tls && theirs != TB_TDS_UNENCRYPTED && theirs != TB_TDS_LOGIN_ONLY)
            return tb_fail(err, TB_ERR_TOOL, "the server requires encryption, which \"encrypt\" disables");
        return true;
    }
    self->lacks_tls = theirs == TB_TDS_UNENCRYPTED || theirs == TB_TDS_LOGIN_ONLY;
    if (self->lacks_tls)
        return tb_fail(err, TB_ERR_TOOL, "the server does not offer encryption");
    return start_tls(self->link, self->login.server, self->tls == TB_MSSQL_TLS_VERIFIED, deadline, err);
}

static tb_attempt log_in(attempt *self, tb_deadline deadline, tb_error *err)
{
    tb_str login = tb_tds_login_message(err->arena, &self->login);
    if (!login.data) {
        tb_error_set(err, TB_ERR_TOOL, "a user, a password and a database may have at most 128 characters");
        return TB_ATTEMPT_FATAL;
    }
    if (!negotiate(self, deadline, err) || !tb_tds_send(self->link, TB_TDS_LOGIN, login, deadline, err) ||
        !tb_tds_receive(self->link, &self->answer, deadline, err))
        return TB_ATTEMPT_FAILED;
    tb_tds_welcome *welcome = &self->welcome;
    self->answer = tb_str_copy(self->arena, self->answer);
    if (!tb_tds_read_welcome(self->arena, self->answer, welcome)) {
        tb_error_set(err, TB_ERR_TOOL, NOT_TDS);
        return TB_ATTEMPT_FAILED;
    }
    if (welcome->is_accepted || !welcome->errors.data)
        return TB_ATTEMPT_SUCCEEDED;
    self->is_full = welcome->error_number == TOO_MANY_CONNECTIONS || welcome->error_number == AZURE_SESSION_LIMIT;
    tb_error_set(err, TB_ERR_TOOL, "mssql: login error: %.*s", TB_STR_ARG(welcome->errors));
    return TB_ATTEMPT_FATAL;
}

static void hang_up(attempt *self)
{
    tb_link_close(self->link);
    self->link = NULL;
}

static tb_attempt log_in_or_hang_up(attempt *self, tb_deadline deadline, tb_error *err)
{
    tb_attempt outcome = self->link ? log_in(self, deadline, err) : TB_ATTEMPT_FAILED;
    if (outcome != TB_ATTEMPT_SUCCEEDED)
        hang_up(self);
    return outcome;
}

static tb_attempt try_address(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    attempt *self = context;
    self->tls = self->config->tls;
    self->lacks_tls = false;
    tb_link_tls first = {.enabled = self->tls == TB_MSSQL_TLS_FIRST, .protocol = "tds/8.0"};
    self->link = tb_link_open_address(address, &first, deadline, err);
    tb_attempt outcome = log_in_or_hang_up(self, deadline, err);
    if (!self->lacks_tls || self->tls != TB_MSSQL_TLS_IF_OFFERED)
        return outcome;
    self->tls = TB_MSSQL_NO_TLS;
    self->link = tb_link_open_address(address, &first, deadline, err);
    return log_in_or_hang_up(self, deadline, err);
}

static bool try_host(attempt *self, tb_deadline deadline, tb_error *err)
{
    tb_failover failover = {.hosts = &(tb_host){.name = self->login.server, .port = self->port},
                            .host_count = 1,
                            .deadline = deadline,
                            .attempt = try_address,
                            .context = self};
    return tb_try_hosts(&failover, err);
}

/* Azure's gateways and the listeners of availability groups redirect, once. */
static bool reach(attempt *self, tb_deadline deadline, tb_error *err)
{
    const tb_hooks *hooks = self->config->hooks;
    bool ok;
    if (hooks->dial.run) {
        self->link = hooks->dial.run(hooks->dial.context, deadline, err);
        ok = log_in_or_hang_up(self, deadline, err) == TB_ATTEMPT_SUCCEEDED;
    } else {
        ok = try_host(self, deadline, err);
    }
    if (ok && self->welcome.next_host && !hooks->dial.run) {
        hang_up(self);
        self->login.server = self->welcome.next_host;
        self->port = self->welcome.next_port;
        ok = try_host(self, deadline, err);
    }
    if (ok && self->welcome.next_host)
        return tb_fail(err, TB_ERR_TOOL, "the server redirects where it cannot be followed");
    return ok;
}

tb_link *tb_mssql_sign_in(const tb_mssql_config *config, tb_arena *arena, tb_deadline deadline, tb_str *welcome,
                          tb_error *err)
{
    tb_str application = tb_str_copy(arena, tb_utf8_clip(tb_str_of(tb_user_agent()), MAX_APPLICATION_NAME));
    attempt self = {.config = config,
                    .arena = arena,
                    .login = {.user = config->user,
                              .application = application.data,
                              .server = config->host ? config->host : "localhost",
                              .database = config->database},
                    .port = (int)config->port,
                    .tls = config->tls};
    if (!tb_secret_read(&config->password, arena, &self.login.password, err))
        return NULL;
    if (!reach(&self, deadline, err)) {
        hang_up(&self);
        err->kind = self.is_full ? TB_ERR_FULL : err->kind;
        return NULL;
    }
    *welcome = self.answer;
    return self.link;
}
