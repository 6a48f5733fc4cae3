/* As much of libfbclient's interface as we use. It has been the same since Firebird 2.5, and declaring it here lets
 * every build use the library where a machine has it. */
#pragma once

#include "base/error.h"

typedef uint32_t tb_fb_handle; /* on 64-bit systems */
typedef intptr_t tb_fb_status[20];

typedef struct {
    int32_t high;
    uint32_t low;
} tb_fb_blob_id;

/* XSQLVAR and XSQLDA. */
typedef struct {
    int16_t type, scale, subtype, length; /* an odd type can be NULL */
    char *data;
    int16_t *indicator; /* -1: NULL */
    struct {
        int16_t length;
        char text[32];
    } column, table, owner, alias;
} tb_fb_variable;

typedef struct {
    int16_t version;
    char label[8];
    int32_t size;
    int16_t capacity, count;
    tb_fb_variable items[];
} tb_fb_variables;

enum {
    TB_FB_VARCHAR = 448,
    TB_FB_CHAR = 452,
    TB_FB_DOUBLE = 480,
    TB_FB_FLOAT = 482,
    TB_FB_INTEGER = 496,
    TB_FB_SMALLINT = 500,
    TB_FB_TIMESTAMP = 510,
    TB_FB_BLOB = 520,
    TB_FB_ARRAY = 540,
    TB_FB_TIME = 560,
    TB_FB_DATE = 570,
    TB_FB_BIGINT = 580,
    TB_FB_BOOLEAN = 32764,
    TB_FB_NULL = 32766,
};
enum { TB_FB_OCTETS = 1, TB_FB_UTF8 = 4, TB_FB_DIALECT = 3, TB_FB_VARIABLES_VERSION = 1 };

/* Each gives 0 for success, and otherwise fills the status. */
typedef struct {
    intptr_t (*attach_database)(intptr_t *, int16_t, const char *, tb_fb_handle *, int16_t, const char *);
    intptr_t (*detach_database)(intptr_t *, tb_fb_handle *);
    intptr_t (*cancel_operation)(intptr_t *, tb_fb_handle *, uint16_t);
    intptr_t (*start_transaction)(intptr_t *, tb_fb_handle *, int, ...);
    intptr_t (*commit_transaction)(intptr_t *, tb_fb_handle *);
    intptr_t (*rollback_transaction)(intptr_t *, tb_fb_handle *);
    intptr_t (*allocate_statement)(intptr_t *, tb_fb_handle *, tb_fb_handle *);
    intptr_t (*prepare)(intptr_t *, tb_fb_handle *, tb_fb_handle *, uint16_t, const char *, uint16_t,
                        tb_fb_variables *);
    intptr_t (*describe)(intptr_t *, tb_fb_handle *, uint16_t, tb_fb_variables *);
    intptr_t (*describe_bind)(intptr_t *, tb_fb_handle *, uint16_t, tb_fb_variables *);
    intptr_t (*sql_info)(intptr_t *, tb_fb_handle *, int16_t, const char *, int16_t, char *);
    intptr_t (*execute2)(intptr_t *, tb_fb_handle *, tb_fb_handle *, uint16_t, const tb_fb_variables *,
                         const tb_fb_variables *);
    intptr_t (*fetch)(intptr_t *, tb_fb_handle *, uint16_t, const tb_fb_variables *);
    intptr_t (*free_statement)(intptr_t *, tb_fb_handle *, uint16_t);
    intptr_t (*create_blob)(intptr_t *, tb_fb_handle *, tb_fb_handle *, tb_fb_handle *, tb_fb_blob_id *);
    intptr_t (*open_blob)(intptr_t *, tb_fb_handle *, tb_fb_handle *, tb_fb_handle *, tb_fb_blob_id *);
    intptr_t (*put_segment)(intptr_t *, tb_fb_handle *, uint16_t, const char *);
    intptr_t (*get_segment)(intptr_t *, tb_fb_handle *, uint16_t *, uint16_t, char *);
    intptr_t (*close_blob)(intptr_t *, tb_fb_handle *);
    int32_t (*interpret)(char *, unsigned, const intptr_t **);
    intptr_t (*shutdown_callback)(intptr_t *, int (*)(int, int, void *), int, void *);
} tb_fb_functions;

extern tb_fb_functions tb_fb;

/* Fills tb_fb. Any thread may call it, repeatedly. */
bool tb_fb_load(tb_error *err);

/* One call's use of an attachment. */
typedef struct {
    tb_fb_handle *database;
    tb_fb_handle transaction, statement;
    tb_fb_status status;
    bool is_lost; /* the connection, by some failure so far */
    tb_error *err;
} tb_fb_work;

/* Takes what one of the functions gave. False, with the status in words as the error, unless that is 0. */
bool tb_fb_check(tb_fb_work *work, intptr_t outcome);
