/* Windows lets one call at a time use a pipe, so a question about standard output would wait behind a write that is
 * blocked. A write holds this lock shared, and the question is only asked by one who can take it alone. */
#pragma once

#include <windows.h>

extern SRWLOCK tb_output_lock;
