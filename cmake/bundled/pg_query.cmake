# The parser and its JSON. The rest, which is most of the time to compile, serves protobuf and PL/pgSQL.

file(GLOB sources ${SOURCE}/src/postgres/*.c)
list(FILTER sources EXCLUDE REGEX "plpgsql|pg_proc")
file(CONFIGURE OUTPUT no_protobuf.c CONTENT "void abort(void);\nvoid pg_query_nodes_to_protobuf(void) { abort(); }\n")
add_library(pg_query STATIC ${sources} ${PROJECT_BINARY_DIR}/no_protobuf.c
    ${SOURCE}/src/pg_query.c ${SOURCE}/src/pg_query_parse.c ${SOURCE}/src/pg_query_outfuncs_json.c)
target_include_directories(pg_query PRIVATE
    ${SOURCE} ${SOURCE}/vendor ${SOURCE}/src/include ${SOURCE}/src/postgres/include)
target_compile_options(pg_query PRIVATE -std=gnu17 -fno-strict-aliasing -fwrapv)
if(WIN32)
    target_include_directories(pg_query PRIVATE ${SOURCE}/src/postgres/include/port/win32)
endif()
install(FILES ${SOURCE}/pg_query.h TYPE INCLUDE)
provide(pg_query)
