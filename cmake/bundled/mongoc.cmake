# libmongoc and libbson, with SCRAM, X.509, mongodb+srv and zlib. Kerberos and field encryption are left out.

foreach(part CLIENT_SIDE_ENCRYPTION EXAMPLES MONGODB_AWS_AUTH SASL SHARED SHM_COUNTERS SNAPPY TESTS UNINSTALL ZSTD)
    set(ENABLE_${part} OFF CACHE STRING "")
endforeach()
set(ENABLE_SSL OPENSSL CACHE STRING "")
set(ENABLE_STATIC BUILD_ONLY CACHE STRING "")
set(ENABLE_ZLIB SYSTEM CACHE STRING "")
set(BUILD_VERSION 1.30.4 CACHE STRING "")
if(WIN32)
    set(system ws2_32 dnsapi crypt32 bcrypt secur32 shlwapi)
    foreach(header Mstcpip.h WinDNS.h Windows.h) # MinGW has them in lower case
        string(TOLOWER ${header} real)
        file(CONFIGURE OUTPUT spellings/${header} CONTENT "#include_next <${real}>\n")
    endforeach()
    include_directories(${PROJECT_BINARY_DIR}/spellings)
elseif(NOT CMAKE_CROSSCOMPILING)
    set(system resolv)
elseif(APPLE) # only Apple's SDK has libresolv
    set(ENABLE_SRV OFF CACHE STRING "")
endif()

# Debian removes its own copy of utf8proc. An empty redirect keeps it from looking for the system's.
set(USE_BUNDLED_UTF8PROC OFF CACHE BOOL "")
file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/utf8proc-config.cmake)
add_library(utf8proc INTERFACE IMPORTED)
include_directories(${utf8proc_PREFIX}/include)
add_compile_definitions(UTF8PROC_STATIC)

add_subdirectory(${SOURCE} mongoc EXCLUDE_FROM_ALL)
foreach(tree ${SOURCE} ${PROJECT_BINARY_DIR}/mongoc)
    install(DIRECTORY ${tree}/src/libbson/src/bson ${tree}/src/libmongoc/src/mongoc TYPE INCLUDE
            FILES_MATCHING PATTERN *.h)
endforeach()
provide(mongoc_static bson_static DEFINITIONS MONGOC_STATIC BSON_STATIC SYSTEM ${system})
