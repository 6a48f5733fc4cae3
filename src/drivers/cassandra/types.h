/* CQL's types, as a reply's metadata describes its columns and a prepared statement its placeholders. */
#pragma once

#include "drivers/cassandra/frame.h"

/* The numbers are the protocol's, but for the last. */
typedef enum {
    TB_CQL_CUSTOM = 0x00, /* of a class that we do not know: its values are bytes */
    TB_CQL_ASCII,
    TB_CQL_BIGINT,
    TB_CQL_BLOB,
    TB_CQL_BOOLEAN,
    TB_CQL_COUNTER,
    TB_CQL_DECIMAL,
    TB_CQL_DOUBLE,
    TB_CQL_FLOAT,
    TB_CQL_INT32,
    TB_CQL_TEXT,
    TB_CQL_TIMESTAMP,
    TB_CQL_UUID,
    TB_CQL_VARCHAR,
    TB_CQL_VARINT,
    TB_CQL_TIMEUUID,
    TB_CQL_INET,
    TB_CQL_DATE,
    TB_CQL_TIME,
    TB_CQL_SMALLINT,
    TB_CQL_TINYINT,
    TB_CQL_DURATION,
    TB_CQL_LIST = 0x20,
    TB_CQL_MAP,
    TB_CQL_SET,
    TB_CQL_UDT = 0x30,
    TB_CQL_TUPLE,
    TB_CQL_VECTOR,
} tb_cql_kind;

typedef struct tb_cql_type tb_cql_type;
typedef TB_VEC(tb_cql_type) tb_cql_types;

struct tb_cql_type {
    tb_cql_kind kind;
    tb_str name;        /* of the column or the field that has this type */
    tb_cql_types parts; /* an element; a key and a value; or the fields */
    size_t dimensions;  /* of a vector */
};

bool tb_cql_read_type(tb_cql_frame *frame, tb_arena *arena, tb_cql_type *type, tb_error *err);

const char *tb_cql_kind_name(tb_cql_kind kind);

/* The size of each of its values, or 0 if that varies. */
size_t tb_cql_value_size(tb_cql_kind kind);

/* The same within a vector, where a value whose size varies has that before it. */
size_t tb_cql_element_size(const tb_cql_type *type);
