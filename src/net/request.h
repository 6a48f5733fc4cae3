/* An HTTP request as a server has received it, and the reading of its parts. */
#pragma once

#include "base/error.h"

typedef struct {
    tb_str method;
    tb_str path, query; /* still escaped; the query is absent without a "?" */
    tb_pairs headers;   /* names in lower case */
    tb_str body;
    bool body_too_large; /* then there is no body, and the connection closes after the reply */
} tb_request;

/* The first header of that name, which is given in lower case; absent if there is none. */
static inline tb_str tb_request_header(const tb_request *request, const char *name)
{
    return tb_pairs_get(request->headers, name);
}

/* The name is in any case. Absent also if the header is repeated: a gateway in front may have read the other one. */
tb_str tb_only_header(tb_pairs headers, const char *name);

/* Form-decodes a query. A pair that could be read in two ways is a TB_ERR_REQUEST, which quotes no input. */
bool tb_query_parse(tb_arena *arena, tb_str query, tb_pairs *pairs, tb_error *err);

/* "host:port" and "[::1]:port" without the port and the brackets. */
tb_str tb_host_name(tb_str authority);

/* Of a name or an address without brackets: localhost and its subdomains, 127.x.x.x in either family, and ::1. */
bool tb_host_is_loopback(tb_str host);
