/* `toolbox test`: calls tools as a client would, and holds each answer against what a file expects. */
#include "auth/identity.h"
#include "base/system.h"
#include "catalog/invoke.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "cli/terminal.h"
#include "cli/test_verdict.h"

static tb_stop interrupt;

static void on_signal(int number)
{
    (void)number;
    interrupt.reason = TB_CANCELLED;
}

static const tb_value *given(const tb_value *object)
{
    return object->type == TB_NULL ? NULL : object;
}

/* A case states what a token would prove, since a test has no issuer to sign one. */
static const tb_identity *identity_of(tb_arena *arena, const tb_catalog *catalog, const tb_value *claims)
{
    const tb_auth_service *mcp_service = tb_auth_mcp_service(catalog->auth_services);
    tb_identity *identity = TB_NEW(arena, tb_identity);
    identity->has_bearer = mcp_service != NULL;
    if (mcp_service)
        identity->scopes = tb_granted_scopes(arena, tb_get(claims, mcp_service->name));
    if (given(claims))
        TB_EACH (service, claims->object)
            TB_PUSH(arena, &identity->tokens, (tb_verified_token){service->key.data, &service->value});
    return identity;
}

/* What the server demands of every request to /mcp, before it looks at the tool. */
static bool admit_request(const tb_catalog *catalog, const tb_identity *identity, tb_error *err)
{
    const tb_auth_service *service = tb_auth_mcp_service(catalog->auth_services);
    if (!service)
        return true;
    if (!tb_identity_claims(identity, service->name))
        return tb_fail(err, TB_ERR_AUTH, "missing access token: \"%s\" has mcpEnabled, so give its \"claims\"",
                       service->name);
    if (!tb_identity_has_scopes(identity, service->scopes_required))
        return tb_fail(err, TB_ERR_FORBIDDEN, "insufficient scopes: \"%s\" needs %s", service->name,
                       tb_names_join(err->arena, service->scopes_required, " and "));
    return true;
}

static const char *unknown_service_in(tb_arena *arena, const tb_catalog *catalog, const tb_identity *identity)
{
    tb_names known = {0};
    TB_EACH (service, catalog->auth_services)
        TB_PUSH(arena, &known, (*service)->name);
    TB_EACH (token, identity->tokens)
        if (!tb_names_has(known, tb_str_of(token->service)))
            return token->service;
    return NULL;
}

static const char *run_case(tb_arena *arena, const tb_catalog *catalog, const tb_test_case *test)
{
    tb_invocation *invocation = TB_NEW(arena, tb_invocation);
    *invocation = (tb_invocation){
        .arena = arena,
        .catalog = catalog,
        .tool = tb_group_tool(tb_catalog_group(catalog, TB_STR("")), tb_str_of(test->tool)),
        .route = "cli",
        .arguments = given(&test->arguments),
        .secure_arguments = given(&test->secure_arguments),
        .headers = test->headers,
        .identity = identity_of(arena, catalog, &test->claims),
        .confirmed = test->confirmed,
        .as_table = true,
        .wrap = TB_WRAP_JSON,
    };
    if (!invocation->tool) /* which is no refusal: a misspelt name must not pass for one */
        return tb_format(arena, "there is no tool \"%s\"", test->tool).data;
    const char *unknown = unknown_service_in(arena, catalog, invocation->identity);
    if (unknown)
        return tb_format(arena, "there is no auth service \"%s\"", unknown).data;
    invocation->job.error.arena = arena;
    if (admit_request(catalog, invocation->identity, &invocation->job.error))
        tb_invoke_and_wait(invocation, &interrupt);
    return tb_stopped(&interrupt) ? "it was interrupted" : tb_test_verdict(test, invocation);
}

static bool report(tb_arena *arena, const tb_test_case *test, const char *fault, tb_error *err)
{
    const char *name = test->name ? test->name : test->tool;
    tb_str text = fault ? tb_format(arena, "FAIL  %s: %s: %s", tb_position_text(arena, test->at), name, fault)
                        : tb_format(arena, "ok    %s", name);
    tb_buf line = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_printable(&line, text, "");
    tb_buf_add_char(&line, '\n');
    return tb_print(tb_buf_str(&line), err);
}

static bool run_cases(const tb_catalog *catalog, tb_test_cases cases, tb_error *err)
{
    size_t passed = 0, failed = 0;
    for (size_t i = 0; i < cases.count && !tb_stopped(&interrupt); i++) {
        tb_arena request = {0};
        const char *fault = run_case(&request, catalog, &cases.items[i]);
        bool is_printed = report(&request, &cases.items[i], fault, err);
        if (fault)
            failed++;
        else
            passed++;
        tb_arena_release(&request);
        if (!is_printed)
            return false;
    }
    if (!tb_print(tb_format(err->arena, "%zu passed, %zu failed\n", passed, failed), err))
        return false;
    return passed == cases.count; /* an interrupted run has cases that did neither */
}

bool tb_run_test(const tb_options *options, tb_arena *arena, tb_error *err)
{
    tb_test_cases cases = {0};
    TB_EACH (path, options->arguments)
        if (!tb_read_test_cases(arena, *path, &cases, err))
            return false;
    tb_load_options load = tb_load_options_from(options, arena);
    load.defaults.must_exist = true; /* an empty database would hide every tenant from every other */
    tb_catalog *catalog = tb_catalog_load(&load, NULL, err);
    if (!catalog)
        return false;
    tb_process_on_stop_signal(on_signal);
    bool ok = run_cases(catalog, cases, err);
    tb_process_on_stop_signal(NULL);
    tb_catalog_release(catalog);
    return ok;
}
