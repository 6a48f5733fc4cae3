#include "drivers/redis/writes.h"

#include "sql/builtins.h"

static const char reading_commands[] =
    " bitcount bitfield_ro bitpos command dbsize dump echo eval_ro evalsha_ro exists expiretime fcall_ro ft.aggregate "
    "ft.info ft.search geodist geohash geopos geosearch get getbit getrange hexists hget hgetall hkeys hlen hmget "
    "hrandfield hscan hstrlen hvals info json.get json.mget json.type keys lcs lindex llen lpos lrange memory mget "
    "object pexpiretime pfcount ping pttl randomkey scan scard sdiff select sinter sintercard sismember smembers "
    "smismember sort_ro srandmember sscan strlen sunion time ts.get ts.mrange ts.range ttl type unwatch watch xinfo "
    "xlen xpending xrange xread xrevrange zcard zcount zdiff zinter zlexcount zmscore zrandmember zrange zrangebylex "
    "zrangebyscore zrank zrevrange zrevrangebylex zrevrangebyscore zrevrank zscan zscore zunion ";

void tb_redis_writes_note(tb_redis_writes *writes, tb_str name, const tb_resp_reply *reply)
{
    bool succeeded = reply && !reply->is_error, applies_write = false;
    if (tb_str_is_nocase(name, "MULTI")) {
        writes->in_transaction |= succeeded;
    } else if (tb_str_is_nocase(name, "EXEC") || tb_str_is_nocase(name, "DISCARD")) {
        applies_write = writes->has_queued_write && tb_str_is_nocase(name, "EXEC");
        succeeded = succeeded && !tb_str_is(reply->text, "null"); /* a watched key has changed */
        writes->in_transaction = writes->has_queued_write = false;
    } else if (!tb_word_list_has(reading_commands, name)) {
        writes->has_queued_write |= writes->in_transaction;
        applies_write = !writes->in_transaction;
    }
    writes->may_have_written |= applies_write;
    writes->has_doubt |= applies_write && !succeeded;
}

tb_commit tb_redis_writes_outcome(const tb_redis_writes *writes, bool all_commands_ran)
{
    if (!writes->may_have_written)
        return TB_UNCOMMITTED;
    return all_commands_ran && !writes->has_doubt && !writes->in_transaction ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
}
