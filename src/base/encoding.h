/* UTF-8, base64, hexadecimal and the escapes of URLs. */
#pragma once

#include "base/buf.h"

/* The length of the character that starts `text`, or 0 if that is not well-formed UTF-8. */
size_t tb_utf8_length(tb_str text);
size_t tb_utf8_valid_prefix(tb_str text);
bool tb_utf8_is_valid(tb_str text);
bool tb_is_ascii(tb_str text);
void tb_buf_add_utf8(tb_buf *buf, uint32_t code_point);

/* Takes the first character off `text`. False, and nothing is taken, if there is no well-formed one. */
bool tb_utf8_next(tb_str *text, uint32_t *code_point);

/* At most `limit` bytes, cut between characters. */
tb_str tb_utf8_clip(tb_str text, size_t limit);

typedef enum { TB_BASE64, TB_BASE64_URL /* unpadded */ } tb_base64_style;

void tb_buf_add_base64(tb_buf *buf, tb_str bytes, tb_base64_style style);
bool tb_base64_decode(tb_arena *arena, tb_str text, tb_base64_style style, tb_str *bytes);

int tb_hex_digit(char c); /* -1 if it is none */
void tb_buf_add_hex(tb_buf *buf, tb_str bytes);

typedef enum { TB_URL_PATH, TB_URL_QUERY /* a space is "+" */ } tb_url_part;

/* Escapes all but letters, digits and "-._~". */
void tb_buf_add_url(tb_buf *buf, tb_str text, tb_url_part part);
bool tb_url_decode(tb_arena *arena, tb_str text, tb_url_part part, tb_str *decoded);
