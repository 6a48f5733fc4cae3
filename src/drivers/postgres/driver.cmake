# libpg_query has no file for pkg-config. The system's will do if its grammar is PostgreSQL 17's or newer.

find_file(PG_QUERY_HEADER pg_query.h)
find_library(PG_QUERY_FILE pg_query)
if(PG_QUERY_HEADER AND PG_QUERY_FILE)
    file(STRINGS ${PG_QUERY_HEADER} grammar REGEX "define PG_VERSION_NUM")
    string(REGEX MATCH "[0-9]+" grammar "${grammar}")
    if(grammar GREATER_EQUAL 170000)
        get_filename_component(pg_query_INCLUDE_DIRS ${PG_QUERY_HEADER} DIRECTORY)
        set(pg_query_LDFLAGS ${PG_QUERY_FILE})
        set(pg_query_FOUND ON)
    endif()
endif()
toolbox_library(pg_query OR_BUNDLE LATE PG_QUERY pg_query)
