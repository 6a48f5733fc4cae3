# For libmongoc, which normalizes passwords with it.

add_library(utf8proc STATIC ${SOURCE}/utf8proc.c)
target_compile_definitions(utf8proc PRIVATE UTF8PROC_STATIC)
install(FILES ${SOURCE}/utf8proc.h TYPE INCLUDE)
provide(utf8proc)
