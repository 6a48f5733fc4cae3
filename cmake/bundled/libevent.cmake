# Only the core: events and buffers.

foreach(part OPENSSL BENCHMARK TESTS REGRESS SAMPLES DEBUG_MODE)
    set(EVENT__DISABLE_${part} ON CACHE BOOL "")
endforeach()
set(EVENT__LIBRARY_TYPE STATIC CACHE STRING "")
if(APPLE) # in place of a program that it would run
    set(EVENT__HAVE_WORKING_KQUEUE 1 CACHE INTERNAL "")
elseif(WIN32)
    set(system ws2_32 iphlpapi bcrypt advapi32 shell32)
endif()
add_subdirectory(${SOURCE} libevent EXCLUDE_FROM_ALL)
install(DIRECTORY ${SOURCE}/include/event2 ${PROJECT_BINARY_DIR}/libevent/include/event2 TYPE INCLUDE)
provide(event_core_static SYSTEM ${system})
