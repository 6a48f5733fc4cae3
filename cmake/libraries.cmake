# Where each library comes from. With TOOLBOX_LINK=bundled all are built from bundled/sources.cmake and linked
# statically. With TOOLBOX_LINK=system they are the system's, but for the few that not every system has.

include(${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)

if(TOOLBOX_LINK STREQUAL "system")
    find_package(PkgConfig REQUIRED)
elseif(NOT TOOLBOX_LINK STREQUAL "bundled")
    message(FATAL_ERROR "TOOLBOX_LINK must be system or bundled, not \"${TOOLBOX_LINK}\"")
endif()
# Sanitizers have to see every library from the start, and late.cmake has jumps for two processors.
if(TOOLBOX_SANITIZE OR TOOLBOX_TESTS OR NOT LINUX OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    set(TOOLBOX_LOAD_LATE OFF)
endif()

# toolbox_library(NAME ...) gives the server a library of bundled/sources.cmake, and defines the target library::NAME.
#
#   MODULES    the system's copy, for pkg-config
#   OR_BUNDLE  bundles it if the system's copy is missing or too old
#   LATE       pairs of X and a library's file name. TB_LIBRARY_X of "build_info.h" is then for tb_library_load
function(toolbox_library name)
    cmake_parse_arguments(PARSE_ARGV 1 given "OR_BUNDLE" "" "MODULES;LATE")
    if(TOOLBOX_LINK STREQUAL "system" AND given_MODULES)
        pkg_check_modules(${name} QUIET ${given_MODULES})
    endif()

    add_library(library_${name} INTERFACE)
    add_library(library::${name} ALIAS library_${name})
    set(is_late OFF)
    if(TOOLBOX_LINK STREQUAL "system" AND ${name}_FOUND)
        target_include_directories(library_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
        if(given_LATE AND TOOLBOX_LOAD_LATE)
            set(is_late ON)
        else()
            target_link_libraries(library_${name} INTERFACE ${${name}_LDFLAGS})
        endif()
    elseif(TOOLBOX_LINK STREQUAL "bundled" OR given_OR_BUNDLE)
        toolbox_bundle(${name})
        target_link_libraries(library_${name} INTERFACE bundled::${name})
    else()
        list(JOIN given_MODULES " and " modules)
        message(FATAL_ERROR "pkg-config does not find ${modules}. scripts/build says what to install; "
                            "-DTOOLBOX_LINK=bundled needs no library of the system's.")
    endif()
    target_link_libraries(toolbox_core PUBLIC library::${name})

    while(given_LATE)
        list(POP_FRONT given_LATE constant file)
        set(soname NULL)
        if(is_late)
            find_library(${constant}_FILE ${file} HINTS ${${name}_LIBRARY_DIRS} REQUIRED)
            execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${constant}_FILE} OUTPUT_VARIABLE headers
                            COMMAND_ERROR_IS_FATAL ANY)
            string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
            set(soname "\"${CMAKE_MATCH_1}\"")
            set_property(GLOBAL APPEND PROPERTY toolbox_late_libraries ${CMAKE_MATCH_1} ${${constant}_FILE})
        endif()
        set_property(GLOBAL APPEND_STRING PROPERTY toolbox_sonames "#define TB_LIBRARY_${constant} ${soname}\n")
    endwhile()
endfunction()

toolbox_library(libevent MODULES libevent_core)
toolbox_library(libyaml MODULES yaml-0.1)
toolbox_library(pcre2 MODULES libpcre2-8)
toolbox_library(llhttp MODULES libllhttp>=9 OR_BUNDLE)
toolbox_library(yyjson MODULES yyjson>=0.10 OR_BUNDLE)
toolbox_library(openssl MODULES libssl>=3 libcrypto LATE SSL ssl CRYPTO crypto)
toolbox_library(curl MODULES libcurl>=7.87 LATE CURL curl)
target_link_libraries(toolbox_core PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
