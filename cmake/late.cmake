# Mapping the system's curl, OpenSSL and database clients would make each start several times slower, so they are left
# out of the link. write_late_table.cmake writes the dlsym table that takes their place; base/library.c fills it in.

get_property(late_libraries GLOBAL PROPERTY toolbox_late_libraries)
if(late_libraries)
    set(script ${PROJECT_SOURCE_DIR}/cmake/write_late_table.cmake)
    add_custom_command(OUTPUT generated/late_table.c DEPENDS toolbox_core ${script} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DPROCESSOR=${CMAKE_SYSTEM_PROCESSOR} -DCORE=$<TARGET_FILE:toolbox_core>
                "-DLIBRARIES=${late_libraries}" -DOUTPUT=generated/late_table.c -P ${script})
    target_sources(toolbox PRIVATE generated/late_table.c)
    set_source_files_properties(generated/late_table.c PROPERTIES COMPILE_OPTIONS -fno-lto) # which ignores assembly
else()
    file(CONFIGURE OUTPUT generated/empty_late_table.c CONTENT "#include \"base/library.h\"
const tb_late_function tb_late_functions[] = {{0}};\nvoid *tb_late_addresses[1];\n")
    target_sources(toolbox_core PRIVATE ${PROJECT_BINARY_DIR}/generated/empty_late_table.c)
endif()
