#include "drivers/mysql/greeting.h"

enum { HEADER_SIZE = 4, ERROR_PACKET = 0xff, CAPABILITY_TLS = 0x0800 };

/* Between the server's version and its capabilities: a session id, the start of the nonce, and a filler. */
enum { SKIPPED_SIZE = 4 + 8 + 1 };

tb_mysql_greeting tb_mysql_read_greeting(tb_str bytes)
{
    const unsigned char *packet = (const unsigned char *)bytes.data;
    if (bytes.len < HEADER_SIZE)
        return TB_MYSQL_GREETING_INCOMPLETE;
    size_t end = HEADER_SIZE + (packet[0] | (size_t)packet[1] << 8 | (size_t)packet[2] << 16);
    if (end == HEADER_SIZE || end > TB_MYSQL_MAX_GREETING)
        return TB_MYSQL_GREETING_LACKS_TLS;
    if (bytes.len < end)
        return TB_MYSQL_GREETING_INCOMPLETE;
    if (packet[HEADER_SIZE] == ERROR_PACKET)
        return TB_MYSQL_GREETING_IS_ERROR;
    size_t version = HEADER_SIZE + 1;
    size_t capabilities = version + strnlen(bytes.data + version, end - version) + 1 + SKIPPED_SIZE;
    if (capabilities + 2 > end || !((packet[capabilities] | packet[capabilities + 1] << 8) & CAPABILITY_TLS))
        return TB_MYSQL_GREETING_LACKS_TLS;
    return TB_MYSQL_GREETING_OFFERS_TLS;
}
