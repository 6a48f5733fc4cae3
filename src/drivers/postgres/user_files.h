/* The text of the two files that PostgreSQL's clients share: the service file and the password file. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name, *value;
    size_t line;
} tb_pg_service_entry;

typedef struct {
    bool found;
    TB_VEC(tb_pg_service_entry) entries;
} tb_pg_service;

/* Reads the first section called [name]. A fault's message has the line's number, but never its text. */
bool tb_pg_find_service(tb_arena *arena, tb_str file, const char *name, tb_pg_service *service, tb_error *err);

typedef struct {
    const char *host, *port, *database, *user;
} tb_pg_password_key;

/* The password of the first line that matches, or NULL. */
const char *tb_pg_find_password(tb_arena *arena, tb_str file, tb_pg_password_key key);
