# The toolchain of the portable builds: cmake --toolchain cmake/zig.cmake -DTOOLBOX_TARGET=linux-x64 -DZIG=PROGRAM
# Linux is linked statically with musl, so one binary runs on every distribution.

set(row_linux-x64 Linux x86_64 x86_64-linux-musl)
set(row_linux-arm64 Linux aarch64 aarch64-linux-musl)
set(row_macos-arm64 Darwin arm64 aarch64-macos.13.0)
set(row_macos-x64 Darwin x86_64 x86_64-macos.13.0)
set(row_windows-x64 Windows AMD64 x86_64-windows-gnu)
if(NOT DEFINED row_${TOOLBOX_TARGET})
    message(FATAL_ERROR "TOOLBOX_TARGET must be linux-x64, linux-arm64, macos-arm64, macos-x64 or windows-x64")
endif()
list(GET row_${TOOLBOX_TARGET} 0 CMAKE_SYSTEM_NAME)
list(GET row_${TOOLBOX_TARGET} 1 CMAKE_SYSTEM_PROCESSOR)
list(GET row_${TOOLBOX_TARGET} 2 triple)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TOOLBOX_TARGET ZIG)

execute_process(COMMAND ${ZIG} version OUTPUT_VARIABLE zig_version OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

# CMake and OpenSSL want each tool to be one program, and Zig's are its subcommands.
include(${CMAKE_CURRENT_LIST_DIR}/cache.cmake)
string(SHA256 toolchain "${ZIG}")
string(SUBSTRING ${toolchain} 0 12 toolchain)
set(toolchain ${cache}/toolchains/${triple}-${toolchain})
function(zig_tool variable name command)
    set(${variable} ${toolchain}/${name} CACHE FILEPATH "")
    if(NOT EXISTS ${toolchain}/${name})
        file(WRITE ${toolchain}/${name} "#!/bin/sh
export ZIG_GLOBAL_CACHE_DIR='${cache}/zig' ZIG_LOCAL_CACHE_DIR='${cache}/zig'
exec '${ZIG}' ${command} \"$@\"
")
        file(CHMOD ${toolchain}/${name} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    endif()
endfunction()
set(compile "cc -target ${triple} -fno-sanitize=undefined")
if(CMAKE_SYSTEM_NAME STREQUAL "Windows")
    # windows.h includes every vector intrinsic, which is two thirds of the time for a small file. This guard skips them.
    string(APPEND compile " -D__X86INTRIN_H")
endif()
zig_tool(CMAKE_C_COMPILER cc "${compile}")
zig_tool(CMAKE_AR ar ar)
zig_tool(CMAKE_RANLIB ranlib ranlib)
zig_tool(CMAKE_RC_COMPILER rc rc)
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "") # CMake insists on one for macOS, and only shared libraries use it
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)               # Zig's linker writes no dependency files

# Nothing of this machine's may be found.
set(CMAKE_FIND_ROOT_PATH ${toolchain})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
