#include "net/input.h"

static bool fill(tb_input *input, tb_error *err)
{
    if (input->unread.len)
        return true;
    if (!input->link)
        return tb_fail(err, TB_ERR_TOOL, "the connection is closed");
    size_t len = tb_link_read(input->link, input->buffer, sizeof input->buffer, input->deadline, err);
    input->unread = (tb_str){input->buffer, len};
    return len > 0;
}

bool tb_input_read(tb_input *input, size_t size, tb_buf *out, tb_error *err)
{
    while (size) {
        if (!fill(input, err))
            return false;
        size_t taken = TB_MIN(size, input->unread.len);
        if (out)
            tb_buf_add(out, tb_str_slice(input->unread, 0, taken));
        input->unread = tb_str_from(input->unread, taken);
        size -= taken;
    }
    return true;
}

bool tb_input_read_number(tb_input *input, size_t size, uint64_t *number, tb_error *err)
{
    for (*number = 0; size; size--) {
        if (!fill(input, err))
            return false;
        *number = *number << 8 | (unsigned char)input->unread.data[0];
        input->unread = tb_str_from(input->unread, 1);
    }
    return true;
}

bool tb_input_is_quiet(const tb_input *input)
{
    return input->link && !input->unread.len && tb_link_is_quiet(input->link);
}

void tb_input_close(tb_input *input)
{
    tb_link_close(input->link);
    input->link = NULL;
    input->unread = (tb_str){0};
}
