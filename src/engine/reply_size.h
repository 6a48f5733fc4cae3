/* For drivers that get a row or a reply whole, in a form that grows when it is converted. */
#pragma once

#include "engine/result.h"

/* Above this many bytes in a service's format, white space aside, a row or a run of rows is sure to pass
 * maxResultBytes. It need not be kept: call tb_result_cut_for_size in its place. SIZE_MAX without that cap. */
size_t tb_result_useful_bytes(const tb_result *result);
tb_flow tb_result_cut_for_size(tb_result *result);

/* Before converting something that takes `bytes` of memory meanwhile. It may wait for other large calls, and fails if
 * that is too much for any call. */
bool tb_result_make_room(tb_result *result, size_t bytes, tb_error *err);

/* The same before parsing a reply. */
bool tb_result_make_room_for_json(tb_result *result, tb_str text, tb_error *err);
