/* The fields of a BigQuery source, and how a pool opens, checks and closes a connection. */
#pragma once

#include "drivers/bigquery/source.h"

extern const tb_engine tb_bigquery_engine;
