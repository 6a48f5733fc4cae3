/* What JSON text will take in memory, told without parsing it. */
#pragma once

#include "base/str.h"

/* About the size of its tree. No more than `max_values` count, since the parser stops there. */
size_t tb_json_tree_size(tb_str text, size_t max_values);

/* The same for a request, whose arguments are copied once more when they are checked. */
size_t tb_json_request_size(tb_str text);
