/* Small functions of the C library that some systems lack, under their usual names. base/str.h includes this. */
#pragma once

#include "os/target.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#ifdef TB_OS_LINUX
#include <endian.h>
#else
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the conversions below assume a little-endian processor");
#ifndef htobe64
#define htobe32(x) __builtin_bswap32(x)
#define htobe64(x) __builtin_bswap64(x)
#define be64toh(x) __builtin_bswap64(x)
#define htole64(x) ((uint64_t)(x))
#define le64toh(x) ((uint64_t)(x))
#endif

#define memrchr tb_memrchr
#define mempcpy tb_mempcpy
#define explicit_bzero tb_explicit_bzero
#define gmtime_r tb_gmtime_r
#define timegm tb_timegm
void *tb_memrchr(const void *bytes, int wanted, size_t size);
void *tb_mempcpy(void *to, const void *from, size_t size);
void tb_explicit_bzero(void *bytes, size_t size);
#endif

#ifdef TB_OS_WINDOWS
#include "os/windows/posix.h"
#endif

struct tm *tb_gmtime_r(const time_t *moment, struct tm *out);
time_t tb_timegm(struct tm *time);

/* The system's text for an errno value. Safe on any thread. */
const char *tb_errno_text(int code);
