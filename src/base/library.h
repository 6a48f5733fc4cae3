/* The system's large libraries are optional, and are loaded when first needed: see cmake/late.cmake. */
#pragma once

#include "base/error.h"

/* Call this before any function of such a library, with its TB_LIBRARY_* name from "build_info.h". That is NULL in a
 * build that links the library. What the library itself depends on is then loaded too. Any thread may call it,
 * repeatedly. */
bool tb_library_load(const char *soname, tb_error *err);

typedef struct {
    const char *soname;
    const char *name;
} tb_late_function;

/* Written by the build. The list ends in a row of NULLs, and a call jumps to the address with the same index. */
extern const tb_late_function tb_late_functions[];
extern void *tb_late_addresses[];
