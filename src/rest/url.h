/* Building the URL of a request. Both functions escape what they are given. */
#pragma once

#include "base/buf.h"

/* Adds /COLLECTION/ID. */
void tb_rest_url_add(tb_buf *url, const char *collection, tb_str id);

/* Adds a query parameter, unless its value is empty. */
void tb_rest_url_query(tb_buf *url, const char *name, tb_str value);
