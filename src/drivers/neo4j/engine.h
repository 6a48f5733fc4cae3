/* The fields of the neo4j and arcadedb sources, and how a pool opens, checks and closes a connection. */
#pragma once

#include "drivers/neo4j/source.h"

extern const tb_engine tb_neo4j_engine, tb_arcadedb_engine;
