/* instr, replace and trim, written anew so that they end when the call is stopped. */
#pragma once

#include "drivers/sqlite/originals.h"

/* `originals` has to last as long as the connection. */
bool tb_sqlite_replace_text_functions(sqlite3 *db, tb_sqlite_originals *originals);
