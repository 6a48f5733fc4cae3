/* A step that sends a request: once, for each page, or until a condition holds. */
#include "base/json.h"
#include "base/number.h"
#include "engine/reply_size.h"
#include "policy/refusal.h"
#include "rest/pager.h"
#include "rest/url.h"
#include "steps/runner.h"

enum { MAX_POLLS = 1000000, NO_CONTENT = 204 };

#define FIRST_POLL_DELAY (200 * TB_MILLISECOND)
#define LONGEST_POLL_DELAY (10 * TB_SECOND)

static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE"};

/* A request whose expressions have been evaluated. */
typedef struct {
    const tb_step_request *written;
    const char *method;
    bool writes;
    tb_rest_access access;
    tb_value path, query, headers, body, form, text;
    tb_value reply; /* of the latest sending; null after a failure that is tolerated */
    int status;
    bool has_failed;
} prepared;

/* A list repeats its key, and null is left out. */
static tb_pairs pairs_of(tb_arena *arena, const tb_value *map)
{
    tb_pairs pairs = {0};
    if (map->type != TB_OBJECT)
        return pairs;
    TB_EACH (member, map->object) {
        const char *name = tb_str_copy(arena, member->key).data;
        if (member->value.type == TB_ARRAY) {
            TB_EACH (item, member->value.array)
                TB_PUSH(arena, &pairs, (tb_pair){name, tb_expr_text(arena, item)});
        } else if (member->value.type != TB_NULL) {
            TB_PUSH(arena, &pairs, (tb_pair){name, tb_expr_text(arena, &member->value)});
        }
    }
    return pairs;
}

static const char *url_of(tb_arena *arena, const prepared *request)
{
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&url, request->access.root);
    tb_buf_add(&url, request->path.text);
    tb_rest_url_add_query(&url, pairs_of(arena, &request->query));
    return tb_buf_str(&url).data;
}

static tb_rest_request request_of(tb_arena *arena, const prepared *request)
{
    tb_rest_request wanted = {.method = request->method,
                              .url = url_of(arena, request),
                              .headers = pairs_of(arena, &request->headers),
                              .retries = request->writes ? TB_REST_AT_MOST_ONCE : TB_REST_REPEATABLE,
                              .timeout = request->written->timeout.nanoseconds,
                              .expects = request->written->reply_form == TB_READ_TEXT ? TB_REST_TEXT : TB_REST_JSON};
    if (request->body.type != TB_NULL) {
        wanted.body = tb_json_text(arena, &request->body);
    } else if (request->form.type != TB_NULL) {
        tb_buf form = tb_buf_new(arena, TB_NO_LIMIT);
        tb_rest_add_form(&form, pairs_of(arena, &request->form));
        wanted.body = tb_buf_str(&form);
        wanted.content_type = "application/x-www-form-urlencoded";
    } else if (request->text.type != TB_NULL) {
        wanted.body = tb_expr_text(arena, &request->text);
        wanted.content_type = "text/plain; charset=utf-8";
    }
    return wanted;
}

static tb_value response_of(tb_runner *runner, const tb_rest_reply *reply, bool ok)
{
    tb_arena *arena = runner->evaluation.arena;
    tb_value response = tb_object(), headers = tb_object();
    TB_EACH (header, reply->headers)
        TB_PUSH(arena, &headers.object,
                (tb_member){tb_str_lower(arena, tb_str_of(header->name)), tb_string(header->value)});
    tb_object_add(arena, &response, "status", tb_int(reply->status));
    tb_object_add(arena, &response, "headers", headers);
    if (!ok) { /* it may go into a result, where nothing else would take the secure values out */
        const tb_call *call = runner->host.call;
        tb_object_add(arena, &response, "error", tb_string(call->redact(call, runner->evaluation.err->message)));
    }
    return response;
}

/* Never a write of unknown outcome, a caller's bad token, or a call that was stopped. An entry that is no number is the
 * word "any". */
static bool is_tolerated(const prepared *request, const tb_rest_reply *reply, tb_error_kind kind)
{
    if ((request->writes && reply->may_have_acted) || kind == TB_ERR_AUTH || kind == TB_ERR_CANCELLED)
        return false;
    int64_t status;
    TB_EACH (entry, request->written->tolerated)
        if (!tb_parse_int(tb_str_of(*entry), &status) || status == reply->status)
            return true;
    return false;
}

/* The call's writes are known to last only once the last of them is accepted, and its operation has ended. Until then a
 * failure leaves a part of them. */
static void note_outcome(tb_result *result, const prepared *request, const tb_rest_reply *reply)
{
    bool was_accepted = reply->status / 100 == 2;
    if (was_accepted && request->written->is_last_write && !request->written->operation)
        result->commit = TB_COMMITTED;
    else if (was_accepted || reply->may_have_acted)
        result->commit = TB_COMMIT_UNKNOWN;
}

/* The earlier replies and what was made of them are still in the arena. */
static bool admit_reply(void *context, tb_arena *arena, tb_str *text, tb_error *err)
{
    tb_call *call = context;
    if (!tb_result_make_room(&call->result, arena->size, err))
        return false;
    return tb_call_admit_reply(call, arena, text, err);
}

/* Binds `reply` and `response`. */
static bool send_once(tb_runner *runner, prepared *request)
{
    tb_arena *arena = runner->evaluation.arena;
    tb_error *err = runner->evaluation.err;
    tb_rest_request wanted = request_of(arena, request);
    wanted.admit = admit_reply;
    wanted.context = runner->host.call;
    tb_rest_reply reply;
    bool ok = tb_rest_send(&request->access.client, arena, &wanted, &reply, err);
    if (request->writes)
        note_outcome(&runner->host.call->result, request, &reply);
    if (!ok && !is_tolerated(request, &reply, err->kind))
        return false;
    request->has_failed = !ok;
    request->status = reply.status;
    request->reply = (tb_value){0};
    if (ok)
        request->reply = wanted.expects == TB_REST_TEXT ? tb_string(reply.text) : *reply.json;
    tb_runner_bind(runner, "reply", request->reply);
    tb_runner_bind(runner, "response", response_of(runner, &reply, ok));
    return true;
}

/* Pages */

typedef struct {
    const tb_paging *paging;
    tb_rest_pager pager;
    int64_t left, seen; /* items */
    bool is_limited;
    tb_value collected;
    tb_names *unreachable; /* the run's, in the call's arena */
} listing;

static void set_member(tb_arena *arena, tb_value *map, const char *key, tb_value value)
{
    tb_value copy = tb_object();
    if (map->type == TB_OBJECT)
        TB_EACH (member, map->object)
            TB_PUSH(arena, &copy.object, *member);
    tb_expr_put(arena, &copy, tb_str_of(key), value);
    *map = copy;
}

static tb_flow take_item(tb_runner *runner, listing *list, const tb_value *item)
{
    if (!list->paging->give) {
        tb_array_add(runner->evaluation.arena, &list->collected, *item);
        list->left--;
        return TB_MORE;
    }
    tb_value given;
    if (!tb_expr_evaluate(&runner->evaluation, list->paging->give, &(tb_scope){"item", *item, runner->scope}, &given))
        return TB_FAILED;
    if (given.type == TB_NULL)
        return TB_MORE;
    list->left--;
    return tb_result_item(&runner->host.call->result, &given, runner->evaluation.err);
}

static bool note_unreachable(tb_runner *runner, const listing *list)
{
    tb_value locations;
    if (!tb_runner_evaluate(runner, list->paging->unreachable, &locations) ||
        !tb_expr_items(&runner->evaluation, &locations, &locations))
        return false;
    tb_arena *arena = runner->host.call->arena;
    TB_EACH (location, locations.array) {
        tb_str name = tb_expr_text(runner->evaluation.arena, location);
        if (!tb_names_has(*list->unreachable, name))
            TB_PUSH(arena, list->unreachable, tb_str_copy(arena, name).data);
    }
    return true;
}

static tb_flow read_page(tb_runner *runner, prepared request, listing *list)
{
    const tb_paging *paging = list->paging;
    tb_error *err = runner->evaluation.err;

    /* Ask for the page. `request` is a copy, so these parameters do not outlast it. */
    tb_value *parameters = paging->in_body ? &request.body : &request.query;
    if (list->pager.token.len)
        set_member(runner->evaluation.arena, parameters, paging->parameter, tb_string(list->pager.token));
    if (paging->size && list->is_limited)
        set_member(runner->evaluation.arena, parameters, paging->size, tb_int(list->left));
    if (!send_once(runner, &request))
        return TB_FAILED;
    if (request.has_failed) /* after the first page, tolerating it would pass a part off as the whole */
        return list->pager.token.len ? TB_FAILED : TB_ENOUGH;
    if (request.status == NO_CONTENT)
        return TB_ENOUGH;

    /* Find its items, and then the next token, whose expression may count them. */
    tb_value items, next;
    if (!tb_runner_evaluate(runner, paging->items, &items) || !note_unreachable(runner, list))
        return TB_FAILED;
    list->seen += items.type == TB_ARRAY ? (int64_t)items.array.count : 0;
    tb_runner_bind(runner, "seen", tb_int(list->seen));
    if (!tb_runner_evaluate(runner, paging->next, &next))
        return TB_FAILED;
    bool is_page = request.reply.type == TB_OBJECT || request.reply.type == TB_ARRAY;
    if (!is_page || (items.type != TB_ARRAY && items.type != TB_NULL)) {
        tb_rest_fail_malformed("it holds no list", err);
        return TB_FAILED;
    }
    if (tb_is_number(&next)) /* an offset */
        next = tb_string(tb_json_text(runner->evaluation.arena, &next));
    const tb_value *token = paging->next ? &next : tb_get(&request.reply, "nextPageToken");
    if (!tb_rest_turn_page(runner->host.call->arena, &list->pager, token, err))
        return TB_FAILED;

    tb_flow flow = TB_MORE;
    for (size_t i = 0; items.type == TB_ARRAY && i < items.array.count && flow == TB_MORE; i++)
        if (list->left > 0 || paging->size) /* a page longer than was asked for stays whole: its token follows it */
            flow = take_item(runner, list, &items.array.items[i]);
    return flow;
}

/* Items that go straight into the result leave nothing behind, so that memory stays flat. */
static tb_flow give_page(const tb_runner *runner, const prepared *request, listing *list)
{
    tb_arena scratch = {0};
    tb_runner inner = *runner;
    inner.evaluation.arena = &scratch;
    tb_flow flow = read_page(&inner, *request, list);
    tb_arena_release(&scratch);
    return flow;
}

static bool read_pages(tb_runner *runner, const prepared *request)
{
    listing list = {.paging = request->written->paging, .collected = tb_array(), .unreachable = &runner->unreachable};
    tb_value limit;
    if (!tb_runner_evaluate(runner, list.paging->limit, &limit))
        return false;
    list.is_limited = tb_as_int(&limit, &list.left) && list.left > 0;
    if (!list.is_limited)
        list.left = INT64_MAX;
    tb_flow flow;
    do
        flow = list.paging->give ? give_page(runner, request, &list) : read_page(runner, *request, &list);
    while (flow == TB_MORE && list.left > 0 && list.pager.token.len);
    runner->latest = list.collected;
    runner->has_result = list.paging->give != NULL;
    return flow != TB_FAILED;
}

/* Polls */

typedef struct {
    tb_duration delay, longest;
    double multiplier;
    int64_t tries;
} pace;

static const pace usual_pace = {{FIRST_POLL_DELAY}, {LONGEST_POLL_DELAY}, 2, MAX_POLLS};

static bool take_delay(tb_runner *runner, const tb_expr *expr, tb_duration *delay)
{
    tb_value text;
    if (!tb_runner_evaluate(runner, expr, &text))
        return false;
    if (tb_expr_is_true(&text) && !tb_parse_duration(tb_as_str(&text), delay))
        return tb_fail(runner->evaluation.err, TB_ERR_TOOL, "a delay must be a duration such as 500ms or 30s");
    return true;
}

static bool take_pace(tb_runner *runner, const tb_polling *polling, pace *out)
{
    tb_value multiplier, tries;
    if (!take_delay(runner, polling->delay, &out->delay) || !take_delay(runner, polling->max_delay, &out->longest) ||
        !tb_runner_evaluate(runner, polling->multiplier, &multiplier) ||
        !tb_runner_evaluate(runner, polling->tries, &tries))
        return false;
    if (tb_expr_is_true(&multiplier))
        tb_as_float(&multiplier, &out->multiplier);
    if (tb_expr_is_true(&tries))
        tb_as_int(&tries, &out->tries);
    return true;
}

static bool pause_between_polls(tb_runner *runner, pace *polls)
{
    if (polls->tries <= 1)
        return tb_fail(runner->evaluation.err, TB_ERR_TOOL, "the operation has not finished yet; ask again later");
    polls->tries--;
    if (!tb_sleep(polls->delay.nanoseconds, runner->evaluation.stop))
        return tb_fail_stopped(runner->evaluation.err);
    double next = (double)polls->delay.nanoseconds * TB_MAX(polls->multiplier, 1);
    polls->delay.nanoseconds = next < (double)polls->longest.nanoseconds ? (int64_t)next : polls->longest.nanoseconds;
    return true;
}

static bool poll_until_done(tb_runner *runner, prepared *request)
{
    pace polls = usual_pace;
    const tb_scope *outer = runner->scope;
    for (bool is_first = true;; is_first = false) {
        tb_value done;
        runner->scope = outer;
        if (!send_once(runner, request) || !tb_runner_evaluate(runner, request->written->polling->until, &done))
            return false;
        if (tb_expr_is_true(&done))
            return true;
        if (is_first && !take_pace(runner, request->written->polling, &polls))
            return false;
        if (!pause_between_polls(runner, &polls))
            return false;
    }
}

/* Google's long-running operations: {name, done, error, response}. If one fails, `earlier_writes` is what lasts. */
static bool await_operation(tb_runner *runner, prepared *request, tb_commit earlier_writes)
{
    tb_result *result = &runner->host.call->result;
    prepared question = {
        .written = request->written, .method = "GET", .access = request->access, .reply = request->reply};
    pace polls = usual_pace;
    if (!tb_is_true(tb_get(&question.reply, "done")) &&
        !tb_runner_evaluate(runner, request->written->operation, &question.path))
        return false;
    while (!tb_is_true(tb_get(&question.reply, "done"))) {
        if (!pause_between_polls(runner, &polls) || !send_once(runner, &question))
            return false;
        if (question.has_failed) /* `tolerate` is for the step's own request */
            return false;
    }
    const tb_value *failure = tb_get(&question.reply, "error"), *response = tb_get(&question.reply, "response");
    if (request->writes && request->written->is_last_write)
        result->commit = tb_is_missing(failure) ? TB_COMMITTED : earlier_writes;
    if (!tb_is_missing(failure))
        return tb_fail(runner->evaluation.err, TB_ERR_TOOL, "the operation failed: %.*s",
                       TB_STR_ARG(tb_as_str(tb_get(failure, "message"))));
    request->reply = response ? *response : (tb_value){0};
    tb_runner_bind(runner, "reply", request->reply);
    return true;
}

/* The step */

static bool prepare(tb_runner *runner, const tb_step *step, prepared *request)
{
    const tb_step_request *written = step->request;
    *request = (prepared){.written = written, .method = methods[step->action], .writes = written->writes};
    tb_value service, region;
    const struct {
        const tb_expr *expr;
        tb_value *value;
    } parts[] = {
        {written->service, &service},    {written->region, &region},
        {written->path, &request->path}, {written->query, &request->query},
        {written->body, &request->body}, {written->form, &request->form},
        {written->text, &request->text}, {written->headers, &request->headers},
    };
    for (size_t i = 0; i < TB_COUNT(parts); i++)
        if (!tb_runner_evaluate(runner, parts[i].expr, parts[i].value))
            return false;
    tb_arena *arena = runner->evaluation.arena;
    tb_rest_target target = {tb_expr_text(arena, &service), tb_expr_text(arena, &region)};
    return tb_call_reach(runner->host.connection, runner->host.call, target, &request->access, runner->evaluation.err);
}

bool tb_runner_request(tb_runner *runner, const tb_step *step)
{
    prepared request;
    if (!prepare(runner, step, &request))
        return false;
    const tb_step_request *written = step->request;
    const tb_call *call = runner->host.call;
    tb_str shown = call->model_statement.data ? call->model_statement : tb_str_of(written->shown);
    if (written->writes && !tb_confirm_write(call, shown, (tb_names){0}, (tb_str){0}, runner->evaluation.err))
        return false;
    if (written->paging)
        return read_pages(runner, &request);
    tb_commit earlier_writes = runner->host.call->result.commit;
    bool ok = written->polling ? poll_until_done(runner, &request) : send_once(runner, &request);
    if (!ok)
        return false;
    if (written->operation && !request.has_failed && !await_operation(runner, &request, earlier_writes))
        return false;
    runner->latest = request.reply;
    return true;
}
