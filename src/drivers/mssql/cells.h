/* The values of the row that the library has read, in the form of our results. */
#pragma once

#include "base/error.h"
#include "base/value.h"

#include <sybdb.h>

/* Columns count from 1. A text is borrowed until the next row. */
bool tb_mssql_cell(tb_arena *arena, DBPROCESS *process, int column, tb_value *cell, tb_error *err);
