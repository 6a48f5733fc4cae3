#include "drivers/cassandra/session.h"

#include "base/big_endian.h"

static bool round_trip(tb_cql_session *session, tb_arena *scratch, tb_cql_opcode opcode, tb_str body,
                       tb_cql_frame *reply, tb_error *err)
{
    tb_input *input = &session->input;
    tb_buf request = tb_buf_new(scratch, TB_NO_LIMIT);
    tb_cql_add_frame(&request, (int)session->config->version, opcode, body);
    if (!input->link)
        return tb_fail(err, TB_ERR_TOOL, "the connection is closed");
    if (!tb_link_write(input->link, tb_buf_str(&request), input->deadline, err) ||
        !tb_cql_frame_open(input, reply, err))
        return false;
    if (reply->opcode != TB_CQL_ERROR)
        return true;
    int64_t code;
    tb_str message;
    if (!tb_cql_read_number(reply, TB_CQL_INT, &code, err) ||
        !tb_cql_read_sized(reply, TB_CQL_SHORT, scratch, &message, err) || !tb_cql_skip_rest(reply, err))
        return false;
    session->error_code = (uint32_t)code;
    return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(message));
}

bool tb_cql_ask(tb_cql_session *session, tb_cql_opcode opcode, tb_str body, tb_cql_frame *reply, tb_error *err)
{
    tb_arena scratch = {0};
    session->error_code = TB_CQL_NO_ERROR_CODE;
    bool ok = round_trip(session, &scratch, opcode, body, reply, err);
    if (!ok && session->error_code == TB_CQL_NO_ERROR_CODE)
        tb_input_close(&session->input);
    tb_arena_release(&scratch);
    return ok;
}

/* In SASL's PLAIN form, which the password authenticators of Cassandra, ScyllaDB and the hosted services all take. */
static bool send_password(tb_cql_session *session, tb_arena *scratch, tb_error *err)
{
    const tb_cql_source *config = session->config;
    const char *password;
    if (!config->username)
        return tb_fail(err, TB_ERR_TOOL, "the server asks for a login; set \"username\" and \"password\"");
    if (!tb_secret_read(&config->password, scratch, &password, err))
        return false;
    tb_buf body = tb_buf_new(scratch, TB_NO_LIMIT);
    tb_cql_add_sized(&body, TB_CQL_INT,
                     tb_format(scratch, "%c%s%c%s", 0, config->username, 0, password ? password : ""));
    tb_cql_frame reply;
    if (!tb_cql_ask(session, TB_CQL_AUTH_RESPONSE, tb_buf_str(&body), &reply, err) || !tb_cql_skip_rest(&reply, err))
        return false;
    if (reply.opcode != TB_CQL_AUTH_SUCCESS)
        return tb_fail(err, TB_ERR_TOOL, "the server asks for more than a password");
    return true;
}

bool tb_cql_log_in(tb_cql_session *session, tb_arena *scratch, tb_error *err)
{
    static const char *const options[][2] = {{"CQL_VERSION", "3.0.0"}, {"DRIVER_NAME", "toolbox"}};
    tb_buf body = tb_buf_new(scratch, TB_NO_LIMIT);
    tb_buf_add_big_endian(&body, TB_COUNT(options), TB_CQL_SHORT);
    for (size_t i = 0; i < TB_COUNT(options); i++) {
        tb_cql_add_sized(&body, TB_CQL_SHORT, tb_str_of(options[i][0]));
        tb_cql_add_sized(&body, TB_CQL_SHORT, tb_str_of(options[i][1]));
    }
    tb_cql_frame reply;
    if (!tb_cql_ask(session, TB_CQL_STARTUP, tb_buf_str(&body), &reply, err) || !tb_cql_skip_rest(&reply, err))
        return false;
    if (reply.opcode == TB_CQL_AUTHENTICATE)
        return send_password(session, scratch, err);
    if (reply.opcode != TB_CQL_READY)
        return tb_cql_fail_malformed(err);
    return true;
}
