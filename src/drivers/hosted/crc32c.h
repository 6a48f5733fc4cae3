/* CRC-32C, the checksum of Cloud Storage's objects and of Bigtable's batches of rows. */
#pragma once

#include "base/str.h"

/* `crc` is that of the bytes before these, or 0 at the start. */
uint32_t tb_crc32c(uint32_t crc, tb_str bytes);
