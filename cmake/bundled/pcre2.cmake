# Eight-bit patterns with Unicode, and no compiler to machine code.

configure_file(${SOURCE}/src/config.h.generic config.h COPYONLY)
configure_file(${SOURCE}/src/pcre2.h.generic pcre2.h COPYONLY)
configure_file(${SOURCE}/src/pcre2_chartables.c.dist pcre2_chartables.c COPYONLY)
file(GLOB sources ${SOURCE}/src/pcre2_*.c)
list(FILTER sources EXCLUDE REGEX
    "_(convert|dfa_match|dftables|fuzzsupport|jit_(match|misc|test)|printint|serialize|ucptables)\\.c$")
add_library(pcre2 STATIC ${sources} ${PROJECT_BINARY_DIR}/pcre2_chartables.c)
target_include_directories(pcre2 PRIVATE ${PROJECT_BINARY_DIR} ${SOURCE}/src)
target_compile_definitions(pcre2 PRIVATE
    HAVE_CONFIG_H HAVE_MEMMOVE PCRE2_CODE_UNIT_WIDTH=8 PCRE2_STATIC SUPPORT_PCRE2_8 SUPPORT_UNICODE)
install(FILES ${PROJECT_BINARY_DIR}/pcre2.h TYPE INCLUDE)
provide(pcre2 DEFINITIONS PCRE2_STATIC)
