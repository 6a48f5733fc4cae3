/* As much of FlatBuffers as Arrow's messages need. Whatever lies outside the buffer reads as zero or as absent. */
#pragma once

#include "base/str.h"

typedef struct {
    tb_str buffer;
    size_t at; /* 0: absent */
} tb_flat_table;

typedef struct {
    tb_str buffer;
    size_t at, count;
} tb_flat_vector;

/* A signed little-endian number of 1 to 8 bytes. */
int64_t tb_little_endian(tb_str bytes, size_t at, size_t size);

tb_flat_table tb_flat_root(tb_str buffer);
int64_t tb_flat_number(tb_flat_table table, size_t field, size_t size);
tb_flat_table tb_flat_child(tb_flat_table table, size_t field);
tb_flat_vector tb_flat_items(tb_flat_table table, size_t field, size_t item_size);
tb_flat_table tb_flat_table_in(tb_flat_vector tables, size_t index);
