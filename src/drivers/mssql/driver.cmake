# Debian's FreeTDS has no file for pkg-config.

find_path(FREETDS_HEADERS sybdb.h)
find_library(FREETDS_FILE sybdb)
if(FREETDS_HEADERS AND FREETDS_FILE)
    set(freetds_INCLUDE_DIRS ${FREETDS_HEADERS})
    set(freetds_LDFLAGS ${FREETDS_FILE})
    set(freetds_FOUND ON)
endif()
toolbox_library(freetds OR_BUNDLE LATE SYBDB sybdb)
