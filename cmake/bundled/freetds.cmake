# FreeTDS's db-lib. The driver logs in and runs TLS by itself, so there is no TLS, Kerberos or SSPI here.
# Its own CMake files work only as a project of their own, and would build much else.

set(have
    ERRNO_H FCNTL_H INTTYPES_H LIMITS_H LOCALE_H SIGNAL_H STDDEF_H STDINT_H STDLIB_H STRING_H SYS_STAT_H SYS_TIME_H
    SYS_TYPES_H UNISTD_H WCHAR_H ASPRINTF VASPRINTF VSNPRINTF SNPRINTF GETADDRINFO GETHOSTNAME GETTIMEOFDAY STRTOK_R)
set(replacements iconv strlcat strlcpy)
if(WIN32)
    list(APPEND have WINDOWS_H MALLOC_H)
    list(APPEND replacements gettimeofday poll socketpair strsep)
    set(system ws2_32 crypt32)
else()
    list(APPEND have ARPA_INET_H NETDB_H NETINET_IN_H NETINET_TCP_H POLL_H STRINGS_H SYS_IOCTL_H SYS_PARAM_H SYS_SELECT_H
         SYS_SOCKET_H CLOCK_GETTIME FUNC_GETPWUID_R_5 FUNC_LOCALTIME_R_TM GETPWUID GETPWUID_R GETUID INET_NTOP LOCALTIME_R
         NANOSLEEP POLL PTHREAD SOCKETPAIR STRSEP)
    set(config "#define TDS_HAVE_PTHREAD_MUTEX 1\n")
endif()
if(LINUX)
    list(APPEND have ICONV)
    string(APPEND config "#define ICONV_CONST\n")
endif()
foreach(name ${have})
    string(APPEND config "#define HAVE_${name} 1\n")
endforeach()
set(made ${PROJECT_BINARY_DIR}/include)
file(WRITE ${made}/config.h "#define _freetds_config_h_\n#define _GNU_SOURCE 1\n#define VERSION \"1.3.17\"
#define SIZEOF_INT 4\n#define SIZEOF_LONG __SIZEOF_LONG__\n#define SIZEOF_VOID_P 8\n#define SIZEOF_WCHAR_T __SIZEOF_WCHAR_T__
#define TDS_I64_PREFIX \"ll\"\n#define TIME_WITH_SYS_TIME 1\n${config}")
file(WRITE ${made}/freetds/sysconfdir.h "#define FREETDS_SYSCONFDIR \"/etc/freetds\"\n")
set(dblib_define "#define SYBDBLIB 1")
configure_file(${SOURCE}/include/tds_sysdep_public.h.in ${made}/tds_sysdep_public.h @ONLY)

# It takes a code page that it cannot convert for Latin-1. As ASCII, such a text is an error rather than garbled.
file(READ ${SOURCE}/src/tds/iconv.c text)
string(REPLACE "iconv_names[charset] = canonic_charsets[POS_ISO1].name;" "iconv_names[charset] = \"US-ASCII\";" changed "${text}")
if(changed STREQUAL text)
    message(FATAL_ERROR "FreeTDS's iconv.c has changed")
endif()
file(WRITE ${PROJECT_BINARY_DIR}/strict_iconv.c "${changed}")

set(files
    dblib/bcp dblib/dblib dblib/dbpivot dblib/dbutil dblib/rpc tds/bulk tds/challenge tds/config tds/convert tds/data
    tds/getmac tds/locale tds/log tds/login tds/mem tds/net tds/numeric tds/packet tds/query tds/random tds/read
    tds/sec_negotiate tds/stream tds/tls tds/token tds/util tds/vstrbuild tds/write utils/bjoern-utf8 utils/des
    utils/dlist utils/hmac_md5 utils/md4 utils/md5 utils/net utils/sleep utils/tds_cond utils/tdsstring utils/threadsafe
    utils/win_mutex)
list(TRANSFORM replacements PREPEND replacements/)
list(APPEND files ${replacements})
list(TRANSFORM files REPLACE ".+" "${SOURCE}/src/\\0.c")
add_library(sybdb STATIC ${files} ${PROJECT_BINARY_DIR}/strict_iconv.c)
target_include_directories(sybdb PRIVATE ${made} ${SOURCE}/include ${SOURCE}/src/tds)
target_compile_definitions(sybdb PRIVATE _REENTRANT _THREAD_SAFE)
set_target_properties(sybdb PROPERTIES C_STANDARD 11)
install(FILES ${SOURCE}/include/sybdb.h ${made}/tds_sysdep_public.h TYPE INCLUDE)
provide(sybdb SYSTEM ${system})
