#include "auth/google_credentials.h"

#include "auth/google_grants.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/system.h"
#include "os/file.h"

#include <stdlib.h>

enum { MAX_FILE_BYTES = 1 << 20 };

/* A token is renewed this long before it expires, or after half its life if that is later. */
#define RENEWAL_MARGIN (240 * TB_SECOND)

#define LOGIN_FILE "application_default_credentials.json"
#define GCLOUD_FILE "gcloud/" LOGIN_FILE

struct tb_google_credentials {
    const tb_value *file;
    const tb_google_grant *grant;
    bool impersonates;

    pthread_mutex_t lock; /* held while a token is fetched, so that one request serves all who wait */
    tb_arena token_arena;
    tb_str token;
    int64_t renew_at; /* by the wall clock, which also runs while a laptop sleeps */
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *find_file(tb_arena *arena)
{
    const char *path = variable("GOOGLE_APPLICATION_CREDENTIALS");
    if (path)
        return path;
    const char *folder = variable("CLOUDSDK_CONFIG");
    if (folder) {
        path = tb_format(arena, "%s/" LOGIN_FILE, folder).data;
        return access(path, F_OK) == 0 ? path : NULL;
    }
    char usual[TB_PATH_SIZE];
    if (!tb_user_settings_path(".config/" GCLOUD_FILE, GCLOUD_FILE, usual) || access(usual, F_OK) != 0)
        return NULL;
    return tb_text_copy(arena, usual);
}

static void destroy(void *resource)
{
    tb_google_credentials *credentials = resource;
    tb_arena_release(&credentials->token_arena);
    pthread_mutex_destroy(&credentials->lock);
}

static bool load(tb_google_credentials *credentials, tb_arena *arena, const char *path, tb_google_options options,
                 tb_error *err)
{
    if (path) {
        tb_str text;
        if (!tb_read_file(arena, path, MAX_FILE_BYTES, &text, err))
            return false;
        credentials->file = tb_json_parse(arena, text, err);
        if (!credentials->file)
            return false;
    }
    credentials->impersonates = options.impersonate && *options.impersonate;
    credentials->grant = tb_google_grant_new(arena, credentials->file, options, err);
    return credentials->grant != NULL;
}

tb_google_credentials *tb_google_credentials_new(tb_arena *arena, tb_google_options options, tb_error *err)
{
    tb_google_credentials *credentials = TB_NEW(arena, tb_google_credentials);
    const char *path = find_file(arena);
    if (!load(credentials, arena, path, options, err)) {
        err->kind = TB_ERR_CONFIG;
        tb_error_prefix(err, "the Google credentials in \"%s\" cannot be used", path ? path : "");
        return NULL;
    }
    pthread_mutex_init(&credentials->lock, NULL);
    tb_arena_defer(arena, destroy, credentials);
    return credentials;
}

static bool renew(tb_google_credentials *credentials, tb_arena *arena, const tb_stop *stop, tb_error *err)
{
    int64_t asked_at = tb_wall_time();
    tb_google_granted granted;
    if (!tb_google_grant_fetch(credentials->grant, arena, stop, &granted, err)) {
        err->kind = tb_stopped(stop) ? TB_ERR_CANCELLED : TB_ERR_INTERNAL;
        return tb_wrap(err, "unable to get a Google access token");
    }
    tb_arena_release(&credentials->token_arena);
    credentials->token = tb_str_copy(&credentials->token_arena, granted.token);
    credentials->renew_at = asked_at + granted.lifetime - TB_MIN(RENEWAL_MARGIN, granted.lifetime / 2);
    return true;
}

bool tb_google_token(tb_google_credentials *credentials, tb_arena *arena, const tb_stop *stop, tb_str *token,
                     tb_error *err)
{
    if (!tb_lock_or_stop(&credentials->lock, stop, err))
        return false;
    bool ok = true;
    if (tb_wall_time() >= credentials->renew_at)
        ok = renew(credentials, arena, stop, err);
    if (ok)
        *token = tb_str_copy(arena, credentials->token);
    pthread_mutex_unlock(&credentials->lock);
    return ok;
}

int64_t tb_google_token_renewal_time(tb_google_credentials *credentials)
{
    pthread_mutex_lock(&credentials->lock);
    int64_t time = credentials->renew_at;
    pthread_mutex_unlock(&credentials->lock);
    return time;
}

void tb_google_token_reject(tb_google_credentials *credentials, tb_str token)
{
    pthread_mutex_lock(&credentials->lock);
    if (tb_str_equal(credentials->token, token))
        credentials->renew_at = 0;
    pthread_mutex_unlock(&credentials->lock);
}

const char *tb_google_quota_project(const tb_google_credentials *credentials)
{
    if (credentials->impersonates)
        return NULL;
    const char *chosen = variable("GOOGLE_CLOUD_QUOTA_PROJECT");
    tb_str project = chosen ? tb_str_of(chosen) : tb_as_str(tb_get(credentials->file, "quota_project_id"));
    return project.len ? project.data : NULL;
}

const char *tb_google_project(const tb_google_credentials *credentials)
{
    tb_str project = tb_as_str(tb_get(credentials->file, "project_id"));
    return project.len ? project.data : NULL;
}

const char *tb_google_universe(const tb_google_credentials *credentials)
{
    return tb_google_grant_universe(credentials->grant);
}

bool tb_google_authorize(tb_google_credentials *credentials, tb_arena *arena, tb_fetch *request, tb_error *err)
{
    tb_str token;
    if (!tb_google_token(credentials, arena, request->stop, &token, err))
        return false;
    request->bearer = token.data;
    request->url = tb_google_url_in(arena, tb_google_universe(credentials), request->url);
    const char *project = tb_google_quota_project(credentials);
    if (project)
        TB_PUSH(arena, &request->headers, (tb_pair){"X-Goog-User-Project", tb_str_of(project)});
    return true;
}
