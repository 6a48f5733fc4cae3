# "build_info.h", and the table behind base/embedded.h.

get_property(sonames GLOBAL PROPERTY toolbox_sonames)
file(CONFIGURE OUTPUT generated/build_info.h @ONLY CONTENT
    "#pragma once\n#include <stddef.h>\n#define TB_VERSION \"@PROJECT_VERSION@\"\n@sonames@")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} prebuilt/* ui/*)
set(type_index "")
foreach(path ${embedded})
    if(path MATCHES "^prebuilt/types/")
        file(STRINGS ${path} names REGEX "^name: ")
        list(TRANSFORM names REPLACE "^name: (.*)" "\\1 ${path}\\\\n")
        string(JOIN "" type_index "${type_index}" ${names})
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} hex HEX)
    file(SIZE ${PROJECT_SOURCE_DIR}/${path} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" literal "${hex}")
    string(APPEND embedded_rows "{\"${path}\", {\"${literal}\", ${size}}},\n")
endforeach()
file(CONFIGURE OUTPUT generated/embedded_files.c @ONLY CONTENT
    "#include \"base/embedded.h\"\nconst tb_embedded_file tb_embedded_files[] = {\n@embedded_rows@{0}};
const char tb_embedded_type_index[] = \"@type_index@\";\n")
target_sources(toolbox_core PRIVATE ${PROJECT_BINARY_DIR}/generated/embedded_files.c)
