/* Firebird's catalogue, for describe_schema and search_schema. */
#pragma once

#include "schema/reader.h"

extern const tb_schema_reader tb_firebird_schema_reader;
