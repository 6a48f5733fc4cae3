# The project that ../bundle.cmake runs to build one library. The recipe, LIBRARY.cmake, finds the library's source in
# SOURCE and each library that it needs in NAME_PREFIX. It installs headers, and ends by calling `provide`.
# This file is not part of the cache's key, so whatever changes the objects belongs in a recipe.

cmake_minimum_required(VERSION 3.25)
project(bundled LANGUAGES C)

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # a plain variable sets a library's option
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
set(BUILD_SHARED_LIBS OFF)

# provide(TARGETS... [FILES archives] [DEFINITIONS for its users] [SYSTEM libraries to link]), in the order of a link
function(provide)
    cmake_parse_arguments(PARSE_ARGV 0 given "" "" "FILES;DEFINITIONS;SYSTEM")
    foreach(target ${given_UNPARSED_ARGUMENTS})
        set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL OFF)
        list(APPEND given_FILES $<TARGET_FILE:${target}>)
    endforeach()
    install(FILES ${given_FILES} DESTINATION lib)
    list(TRANSFORM given_FILES REPLACE "^.*/" "" OUTPUT_VARIABLE names)
    list(TRANSFORM names REPLACE "TARGET_FILE" "TARGET_FILE_NAME")
    file(GENERATE OUTPUT usage.cmake CONTENT "set(usage_archives ${names})
set(usage_definitions ${given_DEFINITIONS})
set(usage_system_libraries ${given_SYSTEM})
")
    install(FILES ${PROJECT_BINARY_DIR}/usage.cmake DESTINATION .)
endfunction()

# Where find_package looks for the libraries that this one needs.
if(openssl_PREFIX)
    set(OPENSSL_USE_STATIC_LIBS ON)
    set(OPENSSL_ROOT_DIR ${openssl_PREFIX})
    set(OPENSSL_INCLUDE_DIR ${openssl_PREFIX}/include CACHE PATH "")
    foreach(variable OPENSSL_CRYPTO_LIBRARY LIB_EAY)
        set(${variable} ${openssl_PREFIX}/lib/libcrypto.a CACHE FILEPATH "")
    endforeach()
    foreach(variable OPENSSL_SSL_LIBRARY SSL_EAY)
        set(${variable} ${openssl_PREFIX}/lib/libssl.a CACHE FILEPATH "")
    endforeach()
endif()
if(zlib_PREFIX)
    set(ZLIB_INCLUDE_DIR ${zlib_PREFIX}/include CACHE PATH "")
    set(ZLIB_LIBRARY ${zlib_PREFIX}/lib/libz.a CACHE FILEPATH "")
endif()
set(ENV{PKG_CONFIG_LIBDIR} ${PROJECT_BINARY_DIR}) # nothing may come from the system
unset(ENV{PKG_CONFIG_PATH})

include(${LIBRARY}.cmake)
