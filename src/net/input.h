/* Buffered reading from a link, for protocols whose messages say how long they are. */
#pragma once

#include "base/buf.h"
#include "net/link.h"

/* Without a link there is only `unread`, which is how tests feed a parser. */
typedef struct {
    tb_link *link;
    tb_deadline deadline;
    tb_str unread;
    char buffer[16 << 10];
} tb_input;

/* Adds exactly `size` bytes to `out`, or with a NULL `out` passes over them. */
bool tb_input_read(tb_input *input, size_t size, tb_buf *out, tb_error *err);

/* A number of up to eight bytes, the highest first. */
bool tb_input_read_number(tb_input *input, size_t size, uint64_t *number, tb_error *err);

/* False if there is no link, the server has closed it, or it has sent what nobody asked for. Does not block. */
bool tb_input_is_quiet(const tb_input *input);

void tb_input_close(tb_input *input); /* the link, if there is one */
