/* How a URL spells a source of one type, for its `url` field, --database and `toolbox init`.
 *
 * The user, the password, the host and the port go into the fields of those names. An option in the query goes into
 * the source's own field of that name if there is one, and otherwise into `options`. */
#pragma once

#include "config/url.h"

typedef struct tb_url_form {
    const char *const *schemes; /* the usual one is the first */
    const char *example;        /* for messages: "postgres://USER@HOST/DATABASE" */
    const char *host_field;     /* NULL: "host", which is localhost by default */
    const char *default_port;   /* NULL if the source has no "port" */
    const char *const *path;    /* the fields that the path's segments fill, in order; may be NULL */
    const char *options;        /* a field that is a map, such as queryParams; may be NULL */
    bool takes_host_lists;      /* "host" and "port" can each be a list with commas */
    bool names_file; /* all after "SCHEME:" or "SCHEME://" is the path's one field, and that file must exist */

    /* Optional. Changes the URL's parts before they become fields: for a default, or another client's option. */
    bool (*adjust)(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err);

    /* Optional. Lines of YAML that the source of --database and `toolbox init` needs beside the usual guards. */
    const char *starter_fields;
} tb_url_form;
