/* The cloud-storage source, its small functions, and what its transfers share. */
#include "drivers/hosted/storage.h"

#include "base/big_endian.h"
#include "base/encoding.h"
#include "os/file.h"
#include "policy/refusal.h"
#include "rest/pager.h"
#include "rest/url.h"

tb_str tb_storage_crc32c_text(tb_arena *arena, uint32_t crc)
{
    tb_buf bytes = tb_buf_new(arena, TB_NO_LIMIT), text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_big_endian(&bytes, crc, sizeof crc);
    tb_buf_add_base64(&text, tb_buf_str(&bytes), TB_BASE64);
    return tb_buf_str(&text);
}

/* Requests */

static bool check_object_name(tb_str name, tb_error *err)
{
    if (!name.len || tb_str_is(name, ".") || tb_str_is(name, ".."))
        return tb_fail(err, TB_ERR_TOOL, "an object's name cannot be empty, \".\" or \"..\"");
    return true;
}

bool tb_storage_begin(tb_evaluation *evaluation, const tb_value *args, tb_storage_work *work)
{
    const tb_rest_host *host = evaluation->host;
    *work = (tb_storage_work){.arena = evaluation->arena,
                              .err = evaluation->err,
                              .call = host->call,
                              .source = host->call->source->config,
                              .bucket = tb_as_str(&args[0]),
                              .object = tb_as_str(&args[1])};
    if (!check_object_name(work->object, work->err))
        return false;
    return tb_call_reach(host->connection, host->call, (tb_rest_target){0}, &work->access, work->err);
}

bool tb_storage_confirm(const tb_storage_work *work, const char *action)
{
    return tb_confirm_write(work->call, tb_str_of(action), (tb_names){0}, (tb_str){0}, work->err);
}

tb_buf tb_storage_object_url(const tb_storage_work *work)
{
    tb_buf url = tb_buf_new(work->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/storage/v1", work->access.root);
    tb_rest_url_add(&url, "b", work->bucket);
    tb_rest_url_add(&url, "o", work->object);
    return url;
}

bool tb_storage_commit(const tb_storage_work *work, const tb_rest_request *request, tb_rest_reply *reply)
{
    bool ok = tb_rest_send(&work->access.client, work->arena, request, reply, work->err);
    if (ok)
        work->call->result.commit = TB_COMMITTED;
    else
        work->call->result.commit = reply->may_have_acted ? TB_COMMIT_UNKNOWN : TB_UNCOMMITTED;
    return ok;
}

/* Functions */

/* (bucket, object, bucket, object) gives the new object. A large copy takes many requests, and any may be its last. */
static bool copy_object(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_storage_work work;
    if (!tb_storage_begin(evaluation, args, &work) || !check_object_name(tb_as_str(&args[3]), work.err) ||
        !tb_storage_confirm(&work, "copy the object"))
        return false;
    tb_rest_pager pager = {0};
    do {
        tb_buf url = tb_storage_object_url(&work);
        tb_rest_url_add(&url, "rewriteTo/b", tb_as_str(&args[2]));
        tb_rest_url_add(&url, "o", tb_as_str(&args[3]));
        tb_rest_url_query(&url, "rewriteToken", pager.token);
        tb_rest_request request = {.url = tb_buf_str(&url).data, .body = TB_STR("{}"), .retries = TB_REST_AT_MOST_ONCE};
        tb_rest_reply reply;
        if (!tb_storage_commit(&work, &request, &reply))
            return false;
        const tb_value *copy = tb_get(reply.json, "resource");
        if (copy && tb_is_true(tb_get(reply.json, "done"))) {
            *out = *copy;
            return true;
        }
        work.call->result.commit = TB_COMMIT_UNKNOWN;
        if (!tb_rest_turn_page(work.arena, &pager, tb_get(reply.json, "rewriteToken"), work.err))
            return false;
    } while (pager.token.len);
    return tb_rest_fail_malformed("the copy neither ends nor goes on", work.err);
}

static bool checksum_number(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str bytes;
    bool is_valid = tb_base64_decode(evaluation->arena, tb_as_str(&args[0]), TB_BASE64, &bytes);
    *out = tb_int(is_valid && bytes.len == sizeof(uint32_t) ? (int64_t)tb_big_endian(bytes) : 0);
    return true;
}

static bool is_utf8(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    *out = tb_bool(tb_utf8_is_valid(tb_as_str(&args[0])));
    return true;
}

static const tb_expr_function functions[] = {
    {"read_object", 3, 3, tb_storage_read},
    {"download_object", 5, 5, tb_storage_download},
    {"write_object", 4, 4, tb_storage_write},
    {"upload_object", 4, 4, tb_storage_upload},
    {"copy_object", 4, 4, copy_object},
    {"checksum_number", 1, 1, checksum_number},
    {"is_utf8", 1, 1, is_utf8},
    {0},
};

/* The source */

static const tb_field fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_storage_source, buckets, "allowedBuckets", .doc = "The only buckets that tools reach."),
    TB_FIELD(tb_storage_source, local_roots, "allowedLocalRoots",
             .doc = "The only folders whose files tools read or write."),
    {0},
};

static bool prepare(tb_source *source, tb_error *err)
{
    const tb_storage_source *storage = source->config;
    TB_EACH (root, storage->local_roots)
        if (!tb_path_is_absolute(*root) && !source->has_unknown_fields)
            return tb_fail(err, TB_ERR_CONFIG, "each entry of \"allowedLocalRoots\" must be an absolute path");
    return tb_hosted_prepare(source, err);
}

const tb_engine tb_cloud_storage_engine = {
    TB_HOSTED_ENGINE,
    .type = "cloud-storage",
    .variant = &(const tb_hosted_service){.api = "storage", .emulator_variable = "STORAGE_EMULATOR_HOST"},
    .fields = fields,
    .config_size = sizeof(tb_storage_source),
    .rest = &(const tb_rest_verbs){.reach = tb_hosted_reach, .functions = functions},
    .prepare = prepare,
};
