/* The messages of TDS up to the end of the login, as [MS-TDS] has them. No I/O. */
#pragma once

#include "base/buf.h"

enum { TB_TDS_HEADER_SIZE = 8, TB_TDS_PACKET_SIZE = 4096, TB_TDS_LAST_PACKET = 0x01 };

typedef enum { TB_TDS_REPLY = 0x04, TB_TDS_ATTENTION = 0x06, TB_TDS_LOGIN = 0x10, TB_TDS_PRELOGIN = 0x12 } tb_tds_type;

typedef enum { TB_TDS_LOGIN_ONLY, TB_TDS_ENCRYPTED, TB_TDS_UNENCRYPTED, TB_TDS_ENCRYPTION_REQUIRED } tb_tds_encryption;

/* A message as the packets that carry it. */
tb_str tb_tds_packets(tb_arena *arena, tb_tds_type type, tb_str message);

tb_str tb_tds_prelogin(tb_arena *arena, tb_tds_encryption encryption);
bool tb_tds_read_prelogin(tb_str message, tb_tds_encryption *encryption);

typedef struct {
    const char *user, *password, *application, *server, *database;
} tb_tds_login;

/* Absent if a text is longer than the protocol allows. */
tb_str tb_tds_login_message(tb_arena *arena, const tb_tds_login *login);
bool tb_tds_login_is_of(tb_arena *arena, tb_str message, const char *user);

typedef struct {
    bool is_accepted;
    uint32_t error_number;
    tb_str errors;         /* their texts; absent if there are none */
    const char *next_host; /* where the server sends us instead, or NULL */
    int next_port;
} tb_tds_welcome;

/* False if it is malformed. */
bool tb_tds_read_welcome(tb_arena *arena, tb_str message, tb_tds_welcome *welcome);
