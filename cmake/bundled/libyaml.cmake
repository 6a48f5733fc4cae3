file(GLOB sources ${SOURCE}/src/*.c)
add_library(yaml STATIC ${sources})
target_include_directories(yaml PRIVATE ${SOURCE}/include)
target_compile_definitions(yaml PRIVATE YAML_DECLARE_STATIC
    YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
install(FILES ${SOURCE}/include/yaml.h TYPE INCLUDE)
provide(yaml DEFINITIONS YAML_DECLARE_STATIC)
