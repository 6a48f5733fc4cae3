/* YAML text to nodes, with ${NAME} and ${NAME:default} resolved as data: a value can never change the
 * structure of the file, and positions are those of the file as it was written. */
#pragma once

#include "config/node.h"
#include "config/placeholders.h"

enum { TB_YAML_MAX_BYTES = 16 << 20, TB_YAML_MAX_NODES = 1000000 };

typedef TB_VEC(const tb_node *) tb_documents;

/* Adds the documents that are not empty. `file` is borrowed. False if the text is not YAML or is past
 * a limit; a lesser fault, such as an unset variable or a repeated key, is only reported. */
bool tb_yaml_parse(tb_arena *arena, const char *file, tb_str text, tb_variables variables, tb_faults *faults,
                   tb_documents *documents);

/* The list or map that an unquoted scalar from the environment spells; otherwise `node`. */
const tb_node *tb_yaml_reread(tb_arena *arena, const tb_node *node);

/* A copy of the whole tree, as data. Each scalar is reread in that way. */
tb_value tb_node_value(tb_arena *arena, const tb_node *node);
