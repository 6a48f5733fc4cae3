/* Between plain JSON and Firestore's values, each of which is a map with one key that names its type. */
#pragma once

#include "base/error.h"
#include "base/value.h"

typedef struct {
    tb_arena *arena;
    tb_str root; /* projects/P/databases/D/documents */
    tb_error *err;
} tb_firestore_encoder;

/* A value may come plain, or wrapped as Firestore has it, at any depth. */
bool tb_firestore_encode(const tb_firestore_encoder *encoder, const tb_value *given, tb_value *encoded);

/* The full name of a path below the root. */
bool tb_firestore_name(const tb_firestore_encoder *encoder, tb_str path, bool is_document, tb_str *name);

/* The `fields` of a document or a map, as a plain map. */
tb_value tb_firestore_decode_fields(tb_arena *arena, const tb_value *fields);
