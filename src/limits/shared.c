#include "limits/shared.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/map.h"
#include "base/system.h"
#include "engine/pool.h"

#define DEFAULT_TIMEOUT (3 * TB_SECOND)

/* A counter is a hash of `used` and `window`, which expires with its window.
 * ARGV: the amount, the window's milliseconds, a name for a new window, and each counter's limit.
 * Gives 0 and each counter's window; or the number of the counter that is in the way, its use and its time left. */
static const char charge_script[] =
    "for i, key in ipairs(KEYS) do\n"
    "  local used = tonumber(redis.call('HGET', key, 'used') or 0)\n"
    "  if used + ARGV[1] > tonumber(ARGV[3 + i]) then return {i, used, redis.call('PTTL', key)} end\n"
    "end\n"
    "local reply = {0}\n"
    "for i, key in ipairs(KEYS) do\n"
    "  if redis.call('HSETNX', key, 'window', ARGV[3]) == 1 then redis.call('PEXPIRE', key, ARGV[2]) end\n"
    "  redis.call('HINCRBY', key, 'used', ARGV[1])\n"
    "  reply[1 + i] = tonumber(redis.call('HGET', key, 'window'))\n"
    "end\n"
    "return reply";

/* ARGV: the difference, and each counter's window. */
static const char correct_script[] =
    "for i, key in ipairs(KEYS) do\n"
    "  if redis.call('HGET', key, 'window') == ARGV[1 + i] then redis.call('HINCRBY', key, 'used', ARGV[1]) end\n"
    "end\n"
    "return {0}";

/* A line is a hash from each call to its number and the time when it lapses, by the server's clock. A running call that
 * has lost its place, as in a restart, goes to the front.
 * ARGV: the call, a place's milliseconds, 1 if the call runs, and each line's limit. Gives 1 if the call may run. */
static const char hold_place_script[] =
    "local time = redis.call('TIME')\n"
    "local now, may_run = time[1] * 1000 + math.floor(time[2] / 1000), 1\n"
    "for i, key in ipairs(KEYS) do\n"
    "  local fields, others, last, own = redis.call('HGETALL', key), {}, 0, nil\n"
    "  for j = 1, #fields, 2 do\n"
    "    local number, lapses_at = string.match(fields[j + 1], '(%d+) (%d+)')\n"
    "    if tonumber(lapses_at) < now then redis.call('HDEL', key, fields[j])\n"
    "    elseif fields[j] == ARGV[1] then own = tonumber(number)\n"
    "    else table.insert(others, tonumber(number)); last = math.max(last, tonumber(number)) end\n"
    "  end\n"
    "  own = own or (ARGV[3] == '1' and 0 or last + 1)\n"
    "  local ahead = 0\n"
    "  for _, number in ipairs(others) do if number < own then ahead = ahead + 1 end end\n"
    "  if ahead >= tonumber(ARGV[3 + i]) then may_run = 0 end\n"
    "  redis.call('HSET', key, ARGV[1], string.format('%.0f %.0f', own, now + ARGV[2]))\n"
    "  redis.call('PEXPIRE', key, ARGV[2])\n"
    "end\n"
    "return {may_run}";

/* ARGV: the call. */
static const char leave_place_script[] = "for _, key in ipairs(KEYS) do redis.call('HDEL', key, ARGV[1]) end\n"
                                         "return {0}";

static void add_word(tb_shared_request *request, tb_str word)
{
    TB_PUSH(&request->arena, &request->words, word);
}

static void add_number(tb_shared_request *request, int64_t number)
{
    add_word(request, tb_format(&request->arena, "%lld", (long long)number));
}

static void add_limits(tb_shared_request *request, const tb_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        add_number(request, counters->items[i].limit);
}

/* The part in braces puts the keys of one script on one node of a cluster. */
static void add_key(tb_shared_request *request, const tb_counters *counters, const tb_counter *counter)
{
    static const char *const names[TB_MEASURE_COUNT] = {[TB_CONCURRENT_CALLS] = "running",
                                                        [TB_CALLS_PER_MINUTE] = "calls",
                                                        [TB_BYTES_PER_DAY] = "bytes",
                                                        [TB_CONFIRMATIONS] = "confirmed"};
    tb_buf key = tb_buf_new(&request->arena, TB_NO_LIMIT);
    tb_buf_printf(&key, "toolbox:{%s:%s}:", names[counters->measure], counters->group);
    tb_buf_add_hex(&key, (tb_str){(const char *)counter->key.bytes, sizeof counter->key.bytes});
    add_word(request, tb_buf_str(&key));
}

static bool read_reply(tb_shared_request *request, const tb_value *reply)
{
    int64_t numbers[1 + TB_MAX_RULES] = {0};
    if (!tb_is(reply, TB_ARRAY) || !reply->array.count || reply->array.count > TB_COUNT(numbers))
        return false;
    for (size_t i = 0; i < reply->array.count; i++)
        if (!tb_as_int(&reply->array.items[i], &numbers[i]))
            return false;
    tb_charge *charge = request->charge;
    if (!charge) {
        request->granted = numbers[0] == 1;
        return true;
    }
    if (numbers[0] < 0 || (size_t)numbers[0] > charge->counters.count)
        return false;
    if (numbers[0]) {
        int64_t longest = tb_window_length(charge->counters.measure).nanoseconds / TB_MILLISECOND;
        charge->exceeded = &charge->counters.items[numbers[0] - 1];
        charge->used = numbers[1];
        charge->time_left.nanoseconds = TB_MIN(TB_MAX(numbers[2], 0), longest) * TB_MILLISECOND;
        return true;
    }
    for (size_t i = 0; i < charge->counters.count; i++)
        charge->counters.items[i].window = numbers[1 + i];
    return true;
}

static bool run_script(tb_job *job, void *connection, tb_error *err)
{
    tb_shared_request *request = TB_OWNER_OF(job, tb_shared_request, job);
    tb_call call;
    tb_source_begin_call(request->source, &call, &request->arena);
    call.stop = &job->stop;
    tb_str json;
    if (!request->source->engine->command(connection, &call, request->words.items, request->words.count, &json, err))
        return false;
    if (!read_reply(request, tb_json_parse(&request->arena, json, err)))
        return tb_fail(err, TB_ERR_TOOL, "its reply is malformed");
    return true;
}

static void begin(tb_shared_request *request, const tb_state *state, const char *script, const tb_counters *counters)
{
    tb_duration timeout = state->source->policy.timeout;
    tb_str first_key = {(const char *)&counters->items[0].key, sizeof(tb_counter_key)};
    *request = (tb_shared_request){
        .job = {.run = run_script,
                .timeout = timeout.nanoseconds ? timeout : (tb_duration){DEFAULT_TIMEOUT},
                .caller = tb_hash(first_key),
                .error.arena = &request->arena},
        .source = state->source,
    };
    add_word(request, TB_STR("EVAL"));
    add_word(request, tb_str_of(script));
    add_number(request, (int64_t)counters->count);
    for (size_t i = 0; i < counters->count; i++)
        add_key(request, counters, &counters->items[i]);
}

void tb_shared_charge(tb_shared_request *request, const tb_state *state, tb_charge *charge)
{
    uint32_t window_name;
    tb_random_bytes(&window_name, sizeof window_name);
    begin(request, state, charge_script, &charge->counters);
    request->charge = charge;
    add_number(request, charge->amount);
    add_number(request, tb_window_length(charge->counters.measure).nanoseconds / TB_MILLISECOND);
    add_number(request, window_name);
    add_limits(request, &charge->counters);
}

void tb_shared_correct(tb_shared_request *request, const tb_state *state, const tb_charge *charge, int64_t difference)
{
    begin(request, state, correct_script, &charge->counters);
    add_number(request, difference);
    for (size_t i = 0; i < charge->counters.count; i++)
        add_number(request, charge->counters.items[i].window);
}

void tb_shared_hold_place(tb_shared_request *request, const tb_state *state, const tb_counters *counters,
                          const char *call_id, bool is_running)
{
    begin(request, state, hold_place_script, counters);
    add_word(request, tb_str_of(call_id));
    add_number(request, TB_PLACE_LIFETIME / TB_MILLISECOND);
    add_number(request, is_running);
    add_limits(request, counters);
}

void tb_shared_leave_place(tb_shared_request *request, const tb_state *state, const tb_counters *counters,
                           const char *call_id)
{
    begin(request, state, leave_place_script, counters);
    add_word(request, tb_str_of(call_id));
}

void tb_shared_start(tb_shared_request *request, void (*done)(tb_job *job))
{
    request->job.done = done;
    if (!tb_pool_submit(request->source->pool, &request->job))
        done(&request->job);
}

void tb_shared_await(tb_shared_request *request)
{
    tb_pool_run(request->source->pool, &request->job);
}

bool tb_shared_release(tb_shared_request *request, tb_error *err)
{
    bool ok = request->job.ok;
    if (!ok)
        tb_error_set(err, TB_ERR_TOOL, "the state source \"%s\" is unavailable: %.*s", request->source->name,
                     TB_STR_ARG(request->job.error.message));
    tb_arena_release(&request->arena);
    return ok;
}
