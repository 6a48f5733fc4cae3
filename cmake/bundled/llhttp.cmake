add_library(llhttp STATIC ${SOURCE}/src/api.c ${SOURCE}/src/http.c ${SOURCE}/src/llhttp.c)
target_include_directories(llhttp PRIVATE ${SOURCE}/include)
install(FILES ${SOURCE}/include/llhttp.h TYPE INCLUDE)
provide(llhttp)
