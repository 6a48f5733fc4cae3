add_library(yyjson STATIC ${SOURCE}/src/yyjson.c)
target_compile_definitions(yyjson PRIVATE YYJSON_DISABLE_UTILS=1 YYJSON_DISABLE_WRITER=1)
install(FILES ${SOURCE}/src/yyjson.h TYPE INCLUDE)
provide(yyjson)
