# A file of src/os/windows takes the place of the one with its name in src/os.

file(GLOB windows_sources CONFIGURE_DEPENDS src/os/windows/*.c)
list(TRANSFORM windows_sources REPLACE "/windows/([^/]+)$" "/\\1" OUTPUT_VARIABLE replaced)
list(REMOVE_ITEM sources ${replaced})
list(APPEND sources ${windows_sources})

enable_language(RC)
target_sources(toolbox PRIVATE src/os/windows/toolbox.rc)
target_link_libraries(toolbox ws2_32 bcrypt advapi32 ntdll)
target_link_options(toolbox PRIVATE LINKER:--stack,8388608)
