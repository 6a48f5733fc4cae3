/* postgres:// as libpq takes it, and the same for its relatives. */
#pragma once

#include "engine/url_form.h"

extern const tb_url_form tb_postgres_url, tb_cockroachdb_url, tb_yugabytedb_url;
