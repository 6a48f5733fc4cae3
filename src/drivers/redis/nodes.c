#include "drivers/redis/nodes.h"

#include "base/number.h"
#include "drivers/redis/resp.h"
#include "os/socket.h"

#include <pthread.h>

/* All workers of a source share this, and `lock` guards every member. Addresses are only ever added, so a node's number
 * and its host's text stay valid after the lock is released. */
struct tb_redis_nodes {
    tb_arena arena;
    pthread_mutex_t lock;
    TB_VEC(tb_redis_address) addresses;
    uint16_t *owners; /* of each slot, its node plus one; NULL outside a cluster */
};

bool tb_redis_address_parse(tb_arena *arena, tb_str text, tb_redis_address *address)
{
    const char *colon = memrchr(text.data, ':', text.len);
    if (!colon)
        return false;
    tb_str host = tb_str_slice(text, 0, (size_t)(colon - text.data));
    int64_t port;
    if (!tb_parse_int(tb_str_from(text, host.len + 1), &port) || port < 1 || port > UINT16_MAX)
        return false;
    if (tb_str_ends(host, "]") && tb_str_skip(&host, "["))
        host.len--;
    *address = (tb_redis_address){tb_str_copy(arena, host).data, (int)port};
    return true;
}

static void release(void *resource)
{
    tb_redis_nodes *nodes = resource;
    pthread_mutex_destroy(&nodes->lock);
    tb_arena_release(&nodes->arena);
}

tb_redis_nodes *tb_redis_nodes_new(tb_arena *owner)
{
    tb_redis_nodes *nodes = TB_NEW(owner, tb_redis_nodes);
    pthread_mutex_init(&nodes->lock, NULL);
    tb_arena_defer(owner, release, nodes);
    return nodes;
}

size_t tb_redis_nodes_count(tb_redis_nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    size_t count = nodes->addresses.count;
    pthread_mutex_unlock(&nodes->lock);
    return count;
}

tb_redis_address tb_redis_nodes_address(tb_redis_nodes *nodes, size_t node)
{
    pthread_mutex_lock(&nodes->lock);
    tb_redis_address address = nodes->addresses.items[node];
    pthread_mutex_unlock(&nodes->lock);
    return address;
}

bool tb_redis_nodes_add(tb_redis_nodes *nodes, tb_redis_address address, size_t *node)
{
    if (strlen(address.host) >= NI_MAXHOST || address.host[0] == '/')
        return false;
    pthread_mutex_lock(&nodes->lock);
    size_t at = 0;
    while (at < nodes->addresses.count && (nodes->addresses.items[at].port != address.port ||
                                           strcmp(nodes->addresses.items[at].host, address.host) != 0))
        at++;
    bool fits = at < TB_REDIS_MAX_NODES;
    if (fits && at == nodes->addresses.count)
        TB_PUSH(&nodes->arena, &nodes->addresses,
                (tb_redis_address){tb_text_copy(&nodes->arena, address.host), address.port});
    pthread_mutex_unlock(&nodes->lock);
    if (fits)
        *node = at;
    return fits;
}

void tb_redis_nodes_owner(tb_redis_nodes *nodes, unsigned slot, size_t *node)
{
    pthread_mutex_lock(&nodes->lock);
    if (nodes->owners && nodes->owners[slot])
        *node = nodes->owners[slot] - 1U;
    pthread_mutex_unlock(&nodes->lock);
}

void tb_redis_nodes_assign(tb_redis_nodes *nodes, int64_t first_slot, int64_t last_slot, size_t node)
{
    pthread_mutex_lock(&nodes->lock);
    if (!nodes->owners)
        nodes->owners = TB_NEW_ARRAY(&nodes->arena, uint16_t, TB_RESP_SLOTS);
    for (int64_t slot = TB_MAX(first_slot, 0); slot <= last_slot && slot < TB_RESP_SLOTS; slot++)
        nodes->owners[slot] = (uint16_t)(node + 1);
    pthread_mutex_unlock(&nodes->lock);
}

static const tb_value *item_at(const tb_value *array, size_t index)
{
    return tb_is(array, TB_ARRAY) && index < array->array.count ? &array->array.items[index] : NULL;
}

/* A range is [first, last, [host, port, ...], replicas...]. A blank host is the one that answered. */
void tb_redis_nodes_learn(tb_redis_nodes *nodes, const tb_value *ranges, const char *host)
{
    for (size_t i = 0; i < TB_RESP_SLOTS && item_at(ranges, i); i++) {
        const tb_value *range = item_at(ranges, i);
        const tb_value *primary = item_at(range, 2);
        tb_str own_host = tb_as_str(item_at(primary, 0));
        int64_t first, last, port;
        size_t node;
        if (tb_as_int(item_at(range, 0), &first) && tb_as_int(item_at(range, 1), &last) &&
            tb_as_int(item_at(primary, 1), &port) && port > 0 && port <= UINT16_MAX &&
            tb_redis_nodes_add(nodes, (tb_redis_address){own_host.len ? own_host.data : host, (int)port}, &node))
            tb_redis_nodes_assign(nodes, first, last, node);
    }
}
