# libtoolbox-client. Its own code and what it borrows from src/ are linked into one object, in which only the tbx_
# symbols stay global. Both libraries are made of that, so neither can clash with a name in the host program.

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF) # the partial link needs machine code
include_directories(include ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/generated)
include_directories(SYSTEM ${curl_INCLUDE_DIRS})
include_directories(SYSTEM $<TARGET_PROPERTY:library::yyjson,INTERFACE_INCLUDE_DIRECTORIES>)

# The unit tests and the fuzz target link this with the server's core.
file(GLOB own CONFIGURE_DEPENDS src/*.c)
list(FILTER own EXCLUDE REGEX "/hosted\\.c$")
add_library(client_core STATIC ${own})
target_include_directories(client_core INTERFACE include ${PROJECT_SOURCE_DIR})
if(TOOLBOX_FUZZ)
    return()
endif()

add_library(client_hosted STATIC src/hosted.c)
file(GLOB base CONFIGURE_DEPENDS ../src/base/*.c ../src/os/*.c)
add_library(client_borrowed STATIC ${base}
    ../src/net/http_client.c ../src/net/http_pool.c ../src/net/http_status.c ../src/net/request.c
    ../src/tool/redact.c)
set_target_properties(client_borrowed PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or else they are linted twice

set(needed curl m pthread)
if(TARGET bundled::yyjson)
    get_target_property(yyjson_archive bundled::yyjson INTERFACE_LINK_LIBRARIES)
else()
    list(PREPEND needed yyjson)
endif()

set(wrapped free realloc curl_slist_free_all tb_library_load tb_memory_exhausted)
list(TRANSFORM wrapped PREPEND --wrap=)
add_custom_command(OUTPUT toolbox-client.o DEPENDS client_core client_hosted client_borrowed VERBATIM
    COMMAND ${CMAKE_LINKER} --relocatable --gc-sections --gc-keep-exported ${wrapped} -o linked.o
            --whole-archive $<TARGET_FILE:client_core> $<TARGET_FILE:client_hosted>
            --no-whole-archive $<TARGET_FILE:client_borrowed> ${yyjson_archive}
    # The link keeps the names that only dropped code used, and `write` would suggest that the library prints.
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tbx_* --strip-unneeded-symbol=write linked.o
            toolbox-client.o)
add_custom_target(client_object DEPENDS toolbox-client.o)

add_library(client SHARED toolbox-client.o)
add_library(client-static STATIC toolbox-client.o)
foreach(library client client-static)
    add_dependencies(${library} client_object)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME toolbox-client LINKER_LANGUAGE C)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE ${needed})
    target_link_directories(${library} PRIVATE ${curl_LIBRARY_DIRS} ${yyjson_LIBRARY_DIRS})
endforeach()
set_target_properties(client PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(TOOLBOX_SANITIZE)
    # The end-to-end tests drive the library through this. It has its own copy of src/base, which must not clash.
    add_executable(client_driver ../tests/client/driver.c)
    target_link_libraries(client_driver client-static client_borrowed library::yyjson m)
    target_link_options(client_driver PRIVATE LINKER:--wrap=free)
    # The tests build the example from an installed copy. This puts it into compile_commands.json, for clang-tidy.
    add_library(client_example OBJECT EXCLUDE_FROM_ALL ../examples/tenants/agent.c)
    return()
endif()
target_link_options(client PRIVATE LINKER:-z,defs)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(toolbox-client-config-version.cmake COMPATIBILITY SameMajorVersion)
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
list(JOIN needed " -l" private_flags)
string(PREPEND private_flags -l)
configure_file(toolbox-client.pc.in toolbox-client.pc @ONLY)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/toolbox-client)
install(TARGETS client client-static EXPORT toolbox-client)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT toolbox-client NAMESPACE toolbox:: FILE toolbox-client-config.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/toolbox-client-config-version.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/toolbox-client.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
