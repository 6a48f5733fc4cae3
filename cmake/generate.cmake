# "build_info.h", and the table behind base/embedded.h.

get_property(sonames GLOBAL PROPERTY toolbox_sonames)
file(CONFIGURE OUTPUT generated/build_info.h @ONLY CONTENT
    "#pragma once\n#include <stddef.h>\n#define TB_VERSION \"@PROJECT_VERSION@\"\n@sonames@")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} prebuilt/* ui/*)
foreach(path ${embedded})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} hex HEX)
    file(SIZE ${PROJECT_SOURCE_DIR}/${path} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" literal "${hex}")
    string(APPEND embedded_rows "{\"${path}\", {\"${literal}\", ${size}}},\n")
endforeach()
file(CONFIGURE OUTPUT generated/embedded_files.c @ONLY CONTENT
    "#include \"base/embedded.h\"\nconst tb_embedded_file tb_embedded_files[] = {\n@embedded_rows@{0}};\n")
target_sources(toolbox_core PRIVATE ${PROJECT_BINARY_DIR}/generated/embedded_files.c)
