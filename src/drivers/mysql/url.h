/* mysql://, and the same for its relatives. */
#pragma once

#include "engine/url_form.h"

extern const tb_url_form tb_mysql_url, tb_tidb_url, tb_oceanbase_url, tb_singlestore_url, tb_mindsdb_url;
