#include "tool/embedding.h"

#include "auth/google_credentials.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "net/http_pool.h"

#include <stdlib.h>

#define TIMEOUT (60 * TB_SECOND)
#define TASK "\"SEMANTIC_SIMILARITY\""
enum { MAX_ANSWER_BYTES = 8 << 20, SHOWN_MESSAGE_BYTES = 500 };

typedef enum { GEMINI_API, VERTEX_PREDICT, VERTEX_EMBED_CONTENT } api;

#define KEY_HEADER "X-Goog-Api-Key"

typedef struct tb_embedder {
    api api;
    const char *url, *resource;
    tb_secret api_key;                  /* for the Gemini API */
    tb_google_credentials *credentials; /* for Vertex AI */
    tb_http_pool *http;
} tb_embedder;

static const tb_field gemini_fields[] = {
    TB_FIELD(tb_embedding_model, model, "model", .required = true, .doc = "The model, as in gemini-embedding-001."),
    TB_FIELD(tb_embedding_model, api_key, "apiKey", .doc = "A key for the Gemini API."),
    TB_FIELD(tb_embedding_model, project, "project", .doc = "With location, selects Vertex AI in this project."),
    TB_FIELD(tb_embedding_model, location, "location", .doc = "The region of Vertex AI, or global."),
    TB_FIELD(tb_embedding_model, dimension, "dimension", .doc = "The length of a vector; by default the model's."),
    {0},
};
const tb_shape tb_gemini_shape = {.fields = gemini_fields, .size = sizeof(tb_embedding_model)};

static const char *given_or_variable(const char *given, const char *variable)
{
    const char *text = given && *given ? given : getenv(variable);
    return text && *text ? text : NULL;
}

static tb_str base_url(const char *variable, const char *usual)
{
    const char *chosen = given_or_variable(NULL, variable);
    tb_str url = tb_str_of(chosen ? chosen : usual);
    url.len -= tb_str_ends(url, "/");
    return url;
}

static bool is_made_of(const char *text, const char *marks)
{
    for (const char *c = text; *c; c++)
        if (!tb_is_word(*c) && !strchr(marks, *c))
            return false;
    return true;
}

static void use_gemini_api(tb_arena *arena, tb_embedder *embedder, const char *model)
{
    tb_str base = base_url("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com");
    embedder->resource = strchr(model, '/') ? model : tb_format(arena, "models/%s", model).data;
    embedder->url = tb_format(arena, "%.*s/v1beta/%s:batchEmbedContents", TB_STR_ARG(base), embedder->resource).data;
}

static const char *vertex_host(tb_arena *arena, const char *location)
{
    if (strcmp(location, "global") == 0)
        return "https://aiplatform.googleapis.com";
    if (strcmp(location, "us") == 0 || strcmp(location, "eu") == 0)
        return tb_format(arena, "https://aiplatform.%s.rep.googleapis.com", location).data;
    return tb_format(arena, "https://%s-aiplatform.googleapis.com", location).data;
}

static bool use_vertex(tb_arena *arena, tb_embedder *embedder, const char *model, const char *project,
                       const char *location, tb_error *err)
{
    if (!is_made_of(project, "-.:") || !is_made_of(location, "-"))
        return tb_fail(err, TB_ERR_CONFIG, "\"project\" or \"location\" has a character that it cannot have");
    tb_str base = base_url("GOOGLE_VERTEX_BASE_URL", vertex_host(arena, location));
    const char *resource = strchr(model, '/') ? model : tb_format(arena, "publishers/google/models/%s", model).data;
    if (!tb_str_starts(tb_str_of(resource), "projects/"))
        resource = tb_format(arena, "projects/%s/locations/%s/%s", project, location, resource).data;
    bool predicts = !strstr(model, "maas") && (!strstr(model, "gemini") || strcmp(model, "gemini-embedding-001") == 0);
    embedder->api = predicts ? VERTEX_PREDICT : VERTEX_EMBED_CONTENT;
    embedder->url =
        tb_format(arena, "%.*s/v1beta1/%s:%s", TB_STR_ARG(base), resource, predicts ? "predict" : "embedContent").data;
    embedder->credentials = tb_google_credentials_new(arena, (tb_google_options){0}, err);
    return embedder->credentials != NULL;
}

bool tb_embedding_model_start(tb_arena *arena, tb_embedding_model *model, tb_error *err)
{
    if (!is_made_of(model->model, "-./@:"))
        return tb_fail(err, TB_ERR_CONFIG, "\"model\" has a character that no model's name has");
    tb_embedder *embedder = TB_NEW(arena, tb_embedder);
    embedder->http = tb_http_pool_new(arena);
    const char *project = given_or_variable(model->project, "GOOGLE_CLOUD_PROJECT");
    const char *location = given_or_variable(model->location, "GOOGLE_CLOUD_LOCATION");
    if (project && location) {
        if (!use_vertex(arena, embedder, model->model, project, location, err))
            return false;
    } else {
        embedder->api_key = model->api_key;
        if (!tb_secret_is_given(&model->api_key))
            embedder->api_key.text = given_or_variable(getenv("GOOGLE_API_KEY"), "GEMINI_API_KEY");
        const char *key;
        if (!tb_secret_read(&embedder->api_key, err->arena, &key, err))
            return false;
        if (!key)
            return tb_fail(err, TB_ERR_CONFIG,
                           "missing credentials for Gemini embedding: give \"apiKey\" (or GOOGLE_API_KEY, "
                           "GEMINI_API_KEY), or for Vertex AI \"project\" and \"location\" (or GOOGLE_CLOUD_PROJECT, "
                           "GOOGLE_CLOUD_LOCATION)");
        use_gemini_api(arena, embedder, model->model);
    }
    model->embedder = embedder;
    return true;
}

static tb_str request_body(tb_arena *arena, const tb_embedding_model *model, tb_str text)
{
    tb_buf body = tb_buf_new(arena, TB_NO_LIMIT);
    const char *size =
        model->dimension > 0 ? tb_format(arena, "\"outputDimensionality\":%lld", (long long)model->dimension).data : "";
    api kind = model->embedder->api;
    if (kind == VERTEX_PREDICT) {
        tb_json_writef(&body, "{\"instances\":[{\"content\":%.*s,\"task_type\":" TASK "}]", TB_STR_ARG(text));
        if (*size)
            tb_buf_printf(&body, ",\"parameters\":{%s}", size);
        tb_buf_add_char(&body, '}');
        return tb_buf_str(&body);
    }
    if (kind == GEMINI_API)
        tb_json_writef(&body, "{\"requests\":[{\"model\":%s,", model->embedder->resource);
    else
        tb_buf_add_char(&body, '{');
    tb_json_writef(&body, "\"content\":{\"parts\":[{\"text\":%.*s}],\"role\":\"user\"},", TB_STR_ARG(text));
    tb_buf_printf(&body, "%s\"taskType\":" TASK "%s%s%s", kind == GEMINI_API ? "" : "\"embedContentConfig\":{",
                  *size ? "," : "", size, kind == GEMINI_API ? "}]}" : "}}");
    return tb_buf_str(&body);
}

static bool authorize(const tb_embedder *embedder, tb_arena *arena, tb_fetch *request, tb_error *err)
{
    if (embedder->credentials)
        return tb_google_authorize(embedder->credentials, arena, request, err);
    const char *key;
    if (!tb_secret_read(&embedder->api_key, arena, &key, err))
        return false;
    TB_PUSH(arena, &request->headers, (tb_pair){KEY_HEADER, tb_str_of(key)});
    return true;
}

static const tb_value *first_of(const tb_value *list)
{
    return tb_is(list, TB_ARRAY) && list->array.count == 1 ? &list->array.items[0] : NULL;
}

static const tb_value *values_in(const tb_value *answer, api kind)
{
    if (kind == VERTEX_PREDICT)
        return tb_get_path(first_of(tb_get(answer, "predictions")), "embeddings.values");
    return tb_get(kind == GEMINI_API ? first_of(tb_get(answer, "embeddings")) : tb_get(answer, "embedding"), "values");
}

static bool read_vector(tb_arena *arena, const tb_value *values, tb_value *vector, tb_error *err)
{
    if (!tb_is(values, TB_ARRAY) || !values->array.count)
        return tb_fail(err, TB_ERR_TOOL, "the answer holds no vector");
    *vector = tb_array();
    TB_EACH (item, values->array) {
        double real;
        if (!tb_as_float(item, &real))
            return tb_fail(err, TB_ERR_TOOL, "the answer's vector holds something other than numbers");
        tb_array_add(arena, vector, tb_float(real));
    }
    return true;
}

static bool fail_with_status(const tb_fetch *request, int status, const tb_value *document, tb_error *err)
{
    const char *key = tb_pairs_get(request->headers, KEY_HEADER).data;
    tb_str message = tb_as_str(tb_get_path(document, "error.message"));
    if (!message.len || (key && tb_str_contains(message, key)))
        return tb_fail(err, TB_ERR_TOOL, "status %d", status);
    message = tb_utf8_clip(message, SHOWN_MESSAGE_BYTES);
    return tb_fail(err, TB_ERR_TOOL, "status %d: %.*s", status, TB_STR_ARG(message));
}

static bool embed(const tb_embedding_model *model, const tb_call *call, tb_str text, tb_value *vector, tb_error *err)
{
    const tb_embedder *embedder = model->embedder;
    tb_arena scratch = {0};
    tb_fetch request = {
        .url = embedder->url,
        .content_type = "application/json",
        .body = request_body(&scratch, model, text),
        .repeatable = true,
        .timeout = TIMEOUT,
        .max_bytes = MAX_ANSWER_BYTES,
        .stop = call->stop,
    };
    tb_fetched answer;
    bool ok = authorize(embedder, &scratch, &request, err) &&
              tb_http_pool_fetch(embedder->http, &scratch, &request, &answer, err);
    if (ok) {
        const tb_value *document = tb_json_parse_reply(&scratch, answer.body, &(tb_error){.arena = &scratch});
        if (answer.status == 401 && embedder->credentials)
            tb_google_token_reject(embedder->credentials, tb_str_of(request.bearer));
        ok = tb_fetched_ok(&answer) ? read_vector(call->arena, values_in(document, embedder->api), vector, err)
                                    : fail_with_status(&request, answer.status, document, err);
    }
    tb_arena_release(&scratch);
    if (!ok)
        return tb_wrap(err, "error embedding parameters with model %s", model->name);
    return true;
}

static tb_value vector_text(tb_arena *arena, const tb_value *vector)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (item, vector->array) {
        tb_buf_add_text(&text, text.len ? ", " : "[");
        tb_buf_add_float(&text, item->real);
    }
    tb_buf_add_char(&text, ']');
    return tb_string(tb_buf_str(&text));
}

bool tb_embed_arguments(const tb_map *models, tb_params params, bool as_text, tb_call *call, tb_error *err)
{
    TB_EACH (param, params) {
        tb_value *argument = param->embedded_by ? (tb_value *)tb_get(&call->arguments, param->name) : NULL;
        if (!tb_is(argument, TB_STRING))
            continue;
        const tb_embedding_model *model = tb_map_get(models, tb_str_of(param->embedded_by));
        if (!model || !model->embedder)
            return tb_fail(err, TB_ERR_TOOL, "embedding model does not exist: %s", param->embedded_by);
        tb_value vector;
        if (!embed(model, call, argument->text, &vector, err))
            return false;
        *argument = as_text ? vector_text(call->arena, &vector) : vector;
    }
    return true;
}
