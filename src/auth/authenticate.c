#include "auth/authenticate.h"

#include "auth/api_key.h"
#include "auth/issuer.h"
#include "base/log.h"
#include "base/system.h"
#include "net/request.h"

enum { MAX_WORKERS = 32, MAX_WAITING = 1024 }; /* of each issuer */

static tb_str presented_token(const tb_auth_check *check, const tb_auth_service *service)
{
    tb_str value = service->token_header ? tb_only_header(check->headers, service->token_header) : (tb_str){0};
    if (!service->mcp_enabled)
        return value;
    tb_str scheme;
    bool is_bearer = tb_str_next(&value, ' ', &scheme) && tb_str_is_nocase(scheme, "Bearer");
    return is_bearer && value.len && !memchr(value.data, ' ', value.len) ? value : (tb_str){0};
}

static void refuse(tb_auth_check *check, tb_auth_outcome outcome, const char *reason)
{
    check->outcome = outcome;
    check->reason = reason;
    check->identity = (tb_identity){0};
}

static void admit_token(tb_auth_check *check, const tb_auth_service *service, const tb_value *claims)
{
    tb_identity *identity = &check->identity;
    TB_PUSH(check->arena, &identity->tokens, (tb_verified_token){tb_text_copy(check->arena, service->name), claims});
    if (!service->mcp_enabled)
        return;
    identity->has_bearer = true;
    identity->scopes = tb_granted_scopes(check->arena, claims);
    if (!tb_identity_has_scopes(identity, service->scopes_required))
        refuse(check, TB_AUTH_FORBIDDEN, "insufficient scopes");
}

static void reject_token(tb_auth_check *check, const tb_auth_service *service, const char *fault)
{
    tb_log(TB_DEBUG, "auth service \"%s\" rejects a token: %s", service->name, fault);
    if (service->mcp_enabled)
        refuse(check, TB_AUTH_UNAUTHORIZED, "invalid or expired token");
}

static const tb_auth_service *current_service(const tb_auth_check *check)
{
    return check->services.items[check->next_service];
}

/* Settles the current service's token, unless that takes a wait which is not allowed here. */
static bool settle(tb_auth_check *check, bool may_block)
{
    const tb_auth_service *service = current_service(check);
    tb_presented_token token = {
        .arena = check->arena,
        .text = presented_token(check, service),
        .may_block = may_block,
        .asked = check->waiting_since,
        .stop = check->stop,
    };
    if (!token.text.len) {
        if (service->mcp_enabled)
            refuse(check, TB_AUTH_UNAUTHORIZED, "missing access token: send it as Authorization: Bearer TOKEN");
        return true;
    }
    tb_verdict verdict = service->has_api_keys ? tb_api_key_judge(service, &token) : tb_issuer_judge(service, &token);
    if (verdict == TB_VERIFIED)
        admit_token(check, service, token.claims);
    else if (verdict == TB_REJECTED)
        reject_token(check, service, token.fault);
    return verdict != TB_MUST_WAIT;
}

/* A worker that finds nothing to take has left, and must not touch the issuer again. */
static tb_auth_check *take_waiting(tb_issuer *issuer)
{
    pthread_mutex_lock(&issuer->lock);
    tb_auth_check *check = issuer->first_waiting;
    if (check) {
        issuer->first_waiting = check->next_waiting;
        issuer->waiting--;
    } else {
        issuer->workers--;
    }
    pthread_mutex_unlock(&issuer->lock);
    return check;
}

static bool advance(tb_auth_check *check);

/* Only a pending check keeps the issuer alive, so the next one is taken before this one is let go. */
static void *work(void *first)
{
    tb_auth_check *check = first;
    tb_issuer *issuer = current_service(check)->issuer;
    while (check) {
        if (tb_stopped(check->stop))
            reject_token(check, current_service(check), "its request was cancelled");
        else
            settle(check, true);
        tb_auth_check *next = take_waiting(issuer);
        check->next_service++;
        if (advance(check))
            check->done(check);
        check = next;
    }
    return NULL;
}

static bool hand_to_worker(tb_auth_check *check)
{
    tb_issuer *issuer = current_service(check)->issuer;
    check->waiting_since = tb_now();
    check->next_waiting = NULL;
    pthread_mutex_lock(&issuer->lock);
    bool started = false;
    if (issuer->workers < MAX_WORKERS)
        started = tb_thread_start(work, check);
    /* Only a running worker takes from the queue, so without one the check would wait for ever. */
    bool queued = !started && issuer->workers && issuer->waiting < MAX_WAITING;
    issuer->workers += started;
    if (queued) {
        if (issuer->waiting)
            issuer->last_waiting->next_waiting = check;
        else
            issuer->first_waiting = check;
        issuer->waiting++;
        issuer->last_waiting = check;
    }
    pthread_mutex_unlock(&issuer->lock);
    return started || queued;
}

/* False once a worker has the check. */
static bool advance(tb_auth_check *check)
{
    for (; check->outcome == TB_AUTH_PENDING && check->next_service < check->services.count; check->next_service++) {
        if (settle(check, false))
            continue;
        if (hand_to_worker(check))
            return false;
        reject_token(check, current_service(check), "too many requests are waiting for the issuer");
    }
    if (check->outcome == TB_AUTH_PENDING)
        check->outcome = TB_AUTH_ADMITTED;
    return true;
}

bool tb_authenticate(tb_auth_check *check)
{
    check->outcome = TB_AUTH_PENDING;
    return advance(check);
}
