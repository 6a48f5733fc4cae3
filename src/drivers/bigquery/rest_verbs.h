/* What BigQuery supplies to its tools in prebuilt/types. */
#pragma once

#include "engine/rest_verbs.h"

extern const tb_rest_verbs tb_bq_rest_verbs;
