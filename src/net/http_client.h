/* Blocking HTTP requests, on libcurl. A client keeps its connections alive between requests. One thread uses it
 * at a time, and never the event loop's. Only http and https are spoken. The proxy variables
 * are honoured, except for loopback, and so are SSL_CERT_FILE and SSL_CERT_DIR. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/reservation.h"

struct sockaddr;

typedef struct tb_http_client tb_http_client;

typedef struct {
    bool skip_tls_verification;
    /* Optional. Judges each address just before connecting to it, so after DNS and on redirects too. With it no
     * proxy is used, since a proxy would connect to addresses that were never judged. */
    bool (*admit_address)(void *context, const struct sockaddr *address, tb_error *err);
    void *context;
} tb_http_client_options;

/* Of the last request. If that followed a redirect, the server has received the ones before it. */
typedef enum {
    TB_FETCH_ANSWERED,    /* with any status */
    TB_FETCH_REFUSED,     /* by a hook, a ceiling or a check of the request: trying again changes nothing */
    TB_FETCH_UNREACHABLE, /* the server received nothing */
    TB_FETCH_BROKEN,      /* the server may have acted on it */
    TB_FETCH_TIMED_OUT,   /* by the request's own timeout */
    TB_FETCH_STOPPED,
} tb_fetch_outcome;

typedef struct {
    tb_fetch_outcome outcome;
    int status;
    tb_pairs headers;
    tb_str body; /* ended by a NUL; empty if it was streamed */
} tb_fetched;

typedef struct {
    const char *method; /* NULL: POST with a body, otherwise GET */
    const char *url;
    tb_pairs headers;            /* a name that is no token, or a value with a control character, is an error */
    const char *content_type;    /* none is sent without it */
    const char *bearer;          /* a token for the Authorization header */
    const char *user, *password; /* for basic authentication */
    tb_str body;
    int64_t timeout;             /* nanoseconds for the whole transfer; 0: none, beyond 30 s to connect */
    size_t max_bytes;            /* of a body that is kept, once decompressed; 0: 64 MiB */
    tb_reservation *reservation; /* optional: raised as that body grows */
    const tb_stop *stop;         /* noticed within 50 ms */
    int64_t grace;               /* nanoseconds that a transfer which has begun goes on after that */
    bool compressed;             /* asks for a compressed answer, and undoes it */
    bool no_proxy;
    bool repeatable; /* a POST that changes nothing: it is sent again if a kept connection closes without an answer */
    bool sent_once;  /* even a GET is not sent again then, since the caller counts its own tries */
    const char *trusted_certificates; /* optional: a PEM file, in place of SSL_CERT_FILE */
    const char *trusted_pem;          /* or such a file's text */

    /* Optional. Takes a 2xx body piece by piece; other bodies are kept as usual. False ends the transfer as
     * TB_FETCH_REFUSED, with the error as the callback left it. */
    bool (*take)(void *context, const tb_fetched *head, tb_str piece, tb_error *err);

    /* With 0 a redirect is an answer like any other. Credentials and cookies do not follow to another origin. */
    int max_redirects;
    bool (*admit_redirect)(void *context, const char *url, tb_error *err); /* optional */
    void *context;
} tb_fetch;

/* `options` may be NULL. Loads libcurl, and gives NULL if that fails. */
tb_http_client *tb_http_client_new(const tb_http_client_options *options, tb_error *err);
void tb_http_client_free(tb_http_client *client); /* takes NULL */

/* True if an answer came, whatever its status. Otherwise the error is a TB_ERR_TOOL, or TB_ERR_CANCELLED after a
 * stop; it may name the host, but holds no path, query or header value. `out` is filled either way. */
bool tb_http_fetch(tb_http_client *client, tb_arena *arena, const tb_fetch *request, tb_fetched *out, tb_error *err);

/* The same on a connection of its own, for requests that are rare. */
bool tb_http_fetch_once(tb_arena *arena, const tb_fetch *request, tb_fetched *out, tb_error *err);

static inline bool tb_fetched_ok(const tb_fetched *answer)
{
    return answer->status >= 200 && answer->status < 300;
}

/* "genai-toolbox/VERSION", then --user-agent-metadata joined by "+". It is set before any thread starts. */
void tb_user_agent_configure(tb_names metadata);
const char *tb_user_agent(void);

/* `path` after `root`, with one slash between them. */
const char *tb_url_under(tb_arena *arena, tb_str root, const char *path);

/* Whether HTTP allows this as a header's name or a method. */
bool tb_http_is_token(const char *text);
