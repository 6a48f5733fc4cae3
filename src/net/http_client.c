#include "net/http_client.h"

#include "base/system.h"
#include "build_info.h"
#include "net/request.h"
#include "os/socket.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>

enum { POLL_MS = 50, CONNECT_TIMEOUT_S = 30, DEFAULT_MAX_BYTES = 64 << 20, MAX_HEADER_BYTES = 256 << 10 };

struct tb_http_client {
    tb_http_client_options options;
    CURL *easy;
    CURLM *multi; /* holds the connections, and lets a transfer be left at any moment */
};

/* One request and its answer. A redirect makes another. */
typedef struct {
    tb_http_client *client;
    tb_arena *arena;
    const tb_fetch *request;
    tb_fetched *out;
    tb_error *err;
    tb_buf body;
    size_t header_bytes;
    bool refused;                           /* a callback ended the transfer, and has filled `err` */
    bool address_refused, address_admitted; /* both, if the host has addresses of each kind */
    int sendings;                           /* the times that libcurl was connected, and about to send */
} transfer;

static void start_library(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

tb_http_client *tb_http_client_new(const tb_http_client_options *options, tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!tb_library_load(TB_LIBRARY_CURL, err))
        return NULL;
    pthread_once(&once, start_library);
    tb_http_client *client = tb_must(calloc(1, sizeof *client));
    if (options)
        client->options = *options;
    client->easy = tb_must(curl_easy_init());
    client->multi = tb_must(curl_multi_init());
    return client;
}

void tb_http_client_free(tb_http_client *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    free(client);
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    transfer *x = context;
    const tb_http_client_options *options = &x->client->options;
    if (options->admit_address && !options->admit_address(options->context, &address->addr, x->err)) {
        x->address_refused = true;
        return CURL_SOCKET_BAD;
    }
    x->address_admitted = true;
    return (curl_socket_t)tb_socket_open(address->family);
}

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    transfer *x = context;
    tb_str rest = {data, size * count}, name;
    x->header_bytes += rest.len;
    if (x->header_bytes > MAX_HEADER_BYTES) {
        tb_error_set(x->err, TB_ERR_TOOL, "the response's headers exceed the limit of %d bytes", MAX_HEADER_BYTES);
        x->refused = true;
        return 0;
    }
    if (tb_str_starts(rest, "HTTP/")) { /* a status line; an interim answer may have come before it */
        long status = 0;
        curl_easy_getinfo(x->client->easy, CURLINFO_RESPONSE_CODE, &status);
        x->out->status = (int)status;
        x->out->headers.count = 0;
    } else if (tb_str_next(&rest, ':', &name) && rest.data) {
        TB_PUSH(x->arena, &x->out->headers,
                (tb_pair){tb_str_copy(x->arena, name).data, tb_str_copy(x->arena, tb_str_trim(rest))});
    }
    return size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    transfer *x = context;
    tb_str piece = {data, size * count};
    if (x->request->take && tb_fetched_ok(x->out)) {
        x->refused = !x->request->take(x->request->context, x->out, piece, x->err);
    } else if (!tb_reserve(x->request->reservation, 2 * (x->body.len + piece.len), x->err)) { /* buffers double */
        x->refused = true;
    } else {
        tb_buf_add(&x->body, piece);
        x->refused = x->body.overflowed;
        if (x->refused)
            tb_error_set(x->err, TB_ERR_TOOL, "the response exceeds the limit of %zu bytes", x->body.limit);
    }
    return x->refused ? 0 : piece.len;
}

bool tb_http_is_token(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!tb_is_word(*c) && !strchr("!#$%&'*+-.^`|~", *c))
            return false;
    return *text;
}

static bool add_header(transfer *x, struct curl_slist **list, const char *name, tb_str value)
{
    if (!tb_http_is_token(name))
        return tb_fail(x->err, TB_ERR_TOOL, "a header's name has a character that HTTP does not allow");
    for (size_t i = 0; i < value.len; i++)
        if (((unsigned char)value.data[i] < ' ' && value.data[i] != '\t') || value.data[i] == 0x7f)
            return tb_fail(x->err, TB_ERR_TOOL, "invalid value for the header \"%s\": it has a control character",
                           name);
    /* To libcurl "Name;" is an empty header, and "Name:" drops one of its own. */
    value = tb_str_trim(value);
    tb_str line = tb_format(x->arena, "%s%s%.*s", name, value.len ? ": " : ";", TB_STR_ARG(value));
    *list = tb_must(curl_slist_append(*list, line.data));
    return true;
}

static bool list_headers(transfer *x, struct curl_slist **list)
{
    const tb_fetch *request = x->request;
    TB_EACH (header, request->headers)
        if (!add_header(x, list, header->name, header->value))
            return false;
    if (request->bearer && !add_header(x, list, "Authorization", tb_format(x->arena, "Bearer %s", request->bearer)))
        return false;
    if (request->content_type && !add_header(x, list, "Content-Type", tb_str_of(request->content_type)))
        return false;
    static const char *const unwanted[] = {"Content-Type:", "Expect:", "Accept:"};
    for (size_t i = 0; i < TB_COUNT(unwanted); i++)
        *list = tb_must(curl_slist_append(*list, unwanted[i]));
    return true;
}

static const char *method_of(const tb_fetch *request)
{
    if (request->method)
        return request->method;
    return request->body.data ? "POST" : "GET";
}

static void set_method(CURL *easy, const tb_fetch *request)
{
    const char *method = method_of(request);
    if (strcmp(method, "HEAD") == 0) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
        return;
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    const char *const *methods_with_body = TB_WORDS("POST", "PUT", "PATCH");
    if (request->body.len || tb_words_index(methods_with_body, tb_str_of(method)) >= 0) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.len ? request->body.data : "");
    }
}

const char *tb_url_under(tb_arena *arena, tb_str root, const char *path)
{
    while (tb_str_ends(root, "/"))
        root.len--;
    return tb_format(arena, "%.*s/%s", TB_STR_ARG(root), path).data;
}

static const char *url_part(tb_arena *arena, const char *url, CURLUPart which)
{
    CURLU *parsed = tb_must(curl_url());
    char *part = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        curl_url_get(parsed, which, &part, CURLU_DEFAULT_PORT);
    const char *copy = tb_text_copy(arena, part ? part : "");
    curl_free(part);
    curl_url_cleanup(parsed);
    return copy;
}

/* Loopback is never reached through a proxy, which would take it for its own. */
static bool is_loopback(tb_arena *arena, const char *url)
{
    return tb_host_is_loopback(tb_host_name(tb_str_of(url_part(arena, url, CURLUPART_HOST))));
}

static void set_transport(transfer *x)
{
    CURL *easy = x->client->easy;
    const tb_http_client_options *options = &x->client->options;
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or else leaving would wait for a pending DNS answer */
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, options->skip_tls_verification ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, options->skip_tls_verification ? 0L : 2L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, x);
    if (options->admit_address || x->request->no_proxy || is_loopback(x->arena, x->request->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    const char *roots = x->request->trusted_certificates, *folder = getenv("SSL_CERT_DIR");
    roots = roots ? roots : getenv("SSL_CERT_FILE");
    if (roots && *roots)
        curl_easy_setopt(easy, CURLOPT_CAINFO, roots);
    const char *pem = x->request->trusted_pem;
    if (pem && *pem)
        curl_easy_setopt(easy, CURLOPT_CAINFO_BLOB, (&(struct curl_blob){(void *)pem, strlen(pem), CURL_BLOB_COPY}));
    if (folder && *folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

/* When a kept connection closes without an answer, libcurl sends the request again, though it may have run. */
static int admit_sending(void *context, char *remote_address, char *own_address, int remote_port, int own_port)
{
    (void)remote_address, (void)own_address, (void)remote_port, (void)own_port;
    transfer *x = context;
    const char *const *reading = TB_WORDS("GET", "HEAD", "OPTIONS"); /* many a PUT or DELETE is not idempotent */
    bool may_repeat = x->request->repeatable || tb_words_index(reading, tb_str_of(method_of(x->request))) >= 0;
    x->sendings++;
    return x->sendings == 1 || (may_repeat && !x->request->sent_once) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static void set_request(transfer *x, struct curl_slist *headers)
{
    CURL *easy = x->client->easy;
    const tb_fetch *request = x->request;
    set_method(easy, request);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, tb_user_agent());
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, request->compressed ? "gzip" : NULL);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, admit_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, x);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, x);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, x);
    if (request->user) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, request->user);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, request->password ? request->password : "");
    }
}

static tb_str origin_of(tb_arena *arena, const char *url)
{
    return tb_format(arena, "%s://%s:%s", url_part(arena, url, CURLUPART_SCHEME), url_part(arena, url, CURLUPART_HOST),
                     url_part(arena, url, CURLUPART_PORT));
}

static tb_fetch_outcome explain(transfer *x, CURLcode code)
{
    if (x->refused || (x->address_refused && !x->address_admitted))
        return TB_FETCH_REFUSED;
    if (code == CURLE_OK)
        return TB_FETCH_ANSWERED;
    if (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL) {
        tb_error_set(x->err, TB_ERR_TOOL, "the URL is no valid http or https URL");
        return TB_FETCH_REFUSED;
    }
#if CURL_AT_LEAST_VERSION(8, 6, 0)
    if (code == CURLE_TOO_LARGE && x->sendings) {
        tb_error_set(x->err, TB_ERR_TOOL, "the response's headers exceed the limit of libcurl");
        return TB_FETCH_REFUSED;
    }
#endif
    if (code == CURLE_ABORTED_BY_CALLBACK) /* by admit_sending */
        code = CURLE_GOT_NOTHING;
    long cause = 0;
    curl_easy_getinfo(x->client->easy, CURLINFO_OS_ERRNO, &cause);
    tb_error_set(x->err, TB_ERR_TOOL, "the request to %s failed: %s", origin_of(x->arena, x->request->url).data,
                 code == CURLE_COULDNT_CONNECT && cause ? tb_errno_text((int)cause) : curl_easy_strerror(code));
    return x->sendings ? TB_FETCH_BROKEN : TB_FETCH_UNREACHABLE;
}

static tb_fetch_outcome await_answer(transfer *x, int64_t deadline)
{
    CURLM *multi = x->client->multi;
    int64_t grace_ends_at = TB_NEVER;
    for (;;) {
        if (grace_ends_at == TB_NEVER && tb_stopped(x->request->stop))
            grace_ends_at = tb_now() + (x->sendings ? x->request->grace : 0);
        if (grace_ends_at != TB_NEVER && tb_now() >= grace_ends_at)
            break;
        int running = 0, queued;
        curl_multi_perform(multi, &running);
        if (!running) {
            const CURLMsg *message = curl_multi_info_read(multi, &queued);
            return explain(x, message ? message->data.result : CURLE_FAILED_INIT);
        }
        int64_t left = deadline - tb_now();
        if (left <= 0) {
            tb_error_set(x->err, TB_ERR_TOOL, "the request to %s timed out", origin_of(x->arena, x->request->url).data);
            return TB_FETCH_TIMED_OUT;
        }
        curl_multi_poll(multi, NULL, 0, (int)TB_MIN(left / TB_MILLISECOND + 1, POLL_MS), NULL);
    }
    tb_error_set(x->err, TB_ERR_CANCELLED, "the request was cancelled");
    return TB_FETCH_STOPPED;
}

/* Gives the URL that the answer redirects to, or NULL. */
static const char *run_transfer(transfer *x, int64_t deadline)
{
    CURL *easy = x->client->easy;
    *x->out = (tb_fetched){.outcome = TB_FETCH_REFUSED};
    x->body = tb_buf_new(x->arena, x->request->max_bytes ? x->request->max_bytes : DEFAULT_MAX_BYTES);
    struct curl_slist *headers = NULL;
    char *location = NULL;
    if (!tb_http_is_token(method_of(x->request))) {
        tb_error_set(x->err, TB_ERR_TOOL, "the method has a character that HTTP does not allow");
    } else if (list_headers(x, &headers)) {
        set_transport(x);
        set_request(x, headers);
        curl_multi_add_handle(x->client->multi, easy);
        x->out->outcome = await_answer(x, deadline);
        curl_multi_remove_handle(x->client->multi, easy);
        curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
    }
    x->out->body = tb_buf_str(&x->body);
    const char *next = x->out->outcome == TB_FETCH_ANSWERED ? tb_text_copy(x->arena, location) : NULL;
    curl_easy_reset(easy);
    curl_slist_free_all(headers);
    return next;
}

static void drop_headers(tb_arena *arena, tb_fetch *request, const char *const *names)
{
    tb_pairs kept = {0};
    TB_EACH (header, request->headers)
        if (tb_words_index(names, tb_str_lower(arena, tb_str_of(header->name))) < 0)
            TB_PUSH(arena, &kept, *header);
    request->headers = kept;
}

static void redirect(tb_arena *arena, tb_fetch *request, int status, const char *url)
{
    /* Only 307 and 308 ask for the same method and body. */
    if (status < 307 && strcmp(method_of(request), "HEAD") != 0) {
        request->method = "GET";
        request->body = (tb_str){0};
        request->content_type = NULL;
        drop_headers(arena, request, TB_WORDS("content-type", "content-length"));
    }
    if (!tb_str_equal_nocase(origin_of(arena, request->url), origin_of(arena, url))) {
        request->bearer = request->user = NULL;
        const char *const *bound_to_origin = TB_WORDS("authorization", "proxy-authorization", "cookie", "host");
        drop_headers(arena, request, bound_to_origin);
    }
    request->url = url;
}

static bool is_redirect(int status)
{
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

bool tb_http_fetch(tb_http_client *client, tb_arena *arena, const tb_fetch *request, tb_fetched *out, tb_error *err)
{
    int64_t now = tb_now();
    int64_t deadline = request->timeout ? now + TB_MIN(request->timeout, INT64_MAX - now) : INT64_MAX;
    tb_fetch current = *request;
    for (int followed = 0;; followed++) {
        transfer x = {.client = client, .arena = arena, .request = &current, .out = out, .err = err};
        const char *next = run_transfer(&x, deadline);
        if (!next || !request->max_redirects || !is_redirect(out->status))
            return out->outcome == TB_FETCH_ANSWERED;
        out->outcome = TB_FETCH_REFUSED;
        if (followed == request->max_redirects)
            return tb_fail(err, TB_ERR_TOOL, "stopped after %d redirects", followed);
        if (request->admit_redirect && !request->admit_redirect(request->context, next, err))
            return false;
        redirect(arena, &current, out->status, next);
    }
}

bool tb_http_fetch_once(tb_arena *arena, const tb_fetch *request, tb_fetched *out, tb_error *err)
{
    *out = (tb_fetched){.outcome = TB_FETCH_REFUSED};
    tb_http_client *client = tb_http_client_new(NULL, err);
    bool answered = client && tb_http_fetch(client, arena, request, out, err);
    tb_http_client_free(client);
    return answered;
}
