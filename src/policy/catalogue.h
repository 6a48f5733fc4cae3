/* What a tool that lists or describes tables through a service's API, and not by SQL, may show of them. */
#pragma once

#include "engine/call.h"
#include "rewrite/table_access.h"

/* False, with a refusal, if a model's SQL could read nothing in that schema. */
bool tb_admit_schema(const tb_call *call, tb_str schema, tb_error *err);

/* For a list. No I/O, so the kind is the caller's to tell. */
bool tb_shows_table(const tb_call *call, const tb_table_identity *identity, tb_table_kind kind);

/* False, with a refusal, if a model's SQL could not read the table. `access` gets what it would see of it, or NULL if
 * there are no table rules. On a worker. */
bool tb_admit_table(void *connection, tb_call *call, const tb_table_identity *identity, const tb_table_access **access,
                    tb_error *err);

/* Whether some rows or columns are kept from this call, and so are counts and definitions. */
bool tb_call_has_table_rules(const tb_call *call);
