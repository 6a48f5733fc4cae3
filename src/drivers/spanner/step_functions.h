/* What Spanner supplies to its tools in prebuilt/types. */
#pragma once

#include "engine/rest_verbs.h"

extern const tb_rest_verbs tb_spanner_rest_verbs;
