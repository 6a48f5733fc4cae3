#include "drivers/hosted/crc32c.h"

#include <pthread.h>

#define CASTAGNOLI_REVERSED 0x82f63b78U

static uint32_t crc_table[256];

static void fill_crc_table(void)
{
    for (uint32_t byte = 0; byte < TB_COUNT(crc_table); byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CASTAGNOLI_REVERSED : 0);
        crc_table[byte] = crc;
    }
}

uint32_t tb_crc32c(uint32_t crc, tb_str bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_table);
    crc = ~crc;
    for (size_t i = 0; i < bytes.len; i++)
        crc = crc >> 8 ^ crc_table[(crc ^ (unsigned char)bytes.data[i]) & 0xff];
    return ~crc;
}
