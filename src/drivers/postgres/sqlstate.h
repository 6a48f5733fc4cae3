/* The SQLSTATEs that the driver acts on, for tb_pg_failed_with. One of two characters stands for its whole class. */
#pragma once

#define TB_PG_CONNECTION_EXCEPTION "08" /* which is also how a pooler reports that it has lost the server */
#define TB_PG_RESOLUTION_UNKNOWN "08007"
#define TB_PG_FEATURE_NOT_SUPPORTED "0A"
#define TB_PG_DATA_EXCEPTION "22"
#define TB_PG_DIVISION_BY_ZERO "22012"
#define TB_PG_INVALID_LITERAL "22P02"
#define TB_PG_READ_ONLY_VIOLATION "25006"
#define TB_PG_NO_SUCH_STATEMENT "26000"
#define TB_PG_INVALID_AUTHORIZATION "28"
#define TB_PG_NO_SUCH_DATABASE "3D000"
#define TB_PG_COMPLETION_UNKNOWN "40003"
#define TB_PG_SYNTAX_OR_ACCESS_ERROR "42"
#define TB_PG_NO_PRIVILEGE "42501"
#define TB_PG_NO_SUCH_OBJECT "42704"
#define TB_PG_NO_SUCH_FUNCTION "42883"
#define TB_PG_TOO_MANY_CONNECTIONS "53300"
#define TB_PG_CANNOT_CONNECT_NOW "57P03"
