/* The fields of a Spanner source, and how a pool opens, checks and closes a connection. */
#pragma once

#include "drivers/spanner/source.h"

extern const tb_engine tb_spanner_engine;
