/* Winsock, under the names that POSIX gives the same things. os/socket.h includes this. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>

/* Winsock's own fills a buffer that all threads share. */
#undef gai_strerror
#define gai_strerror tb_errno_text

#define IN_LOOPBACKNET 127

struct iovec {
    void *iov_base;
    size_t iov_len;
};
