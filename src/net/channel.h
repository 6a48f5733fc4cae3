/* An accepted, non-blocking socket, with or without TLS. */
#pragma once

#include "net/stream.h"

#include <sys/types.h>

typedef struct ssl_ctx_st tb_tls;

/* From PEM files; the certificate's may hold its chain. The arena frees it. NULL on failure. */
tb_tls *tb_tls_new(tb_arena *arena, const char *certificate_path, const char *key_path, tb_error *err);

typedef tb_stream tb_channel;

enum { TB_CHANNEL_MAX_RUNS = 8, TB_TLS_RECORD_SIZE = 16384 };

tb_channel tb_channel_open(int fd, tb_tls *tls /* or NULL */);
void tb_channel_end_output(tb_channel *channel);
void tb_channel_close(tb_channel *channel);

/* Each returns the bytes moved: 0 if the socket is not ready, and -1 once the peer is gone.
 * A read needs room for a TLS record. A write that moved nothing must be repeated with the same bytes. */
ssize_t tb_channel_read(tb_channel *channel, char *out, size_t size);
ssize_t tb_channel_write(tb_channel *channel, const tb_str *runs, size_t count);
ssize_t tb_channel_write_file(tb_channel *channel, int fd, size_t offset, size_t size);

/* Two runs and then a file, in one packet if they fit. Not under TLS. */
ssize_t tb_channel_write_mirrored(tb_channel *channel, const tb_str lead[2], int fd, size_t size);
