# Each tests/unit/X_test.c becomes unit/X_test, and each tests/fuzz/X_fuzz.c becomes fuzz/X_fuzz.
# The targets unit_programs and fuzz_programs build all of a kind.
# A tests/e2e/X_program.c, which an end-to-end test runs, becomes e2e/X_program along with the unit tests.

function(toolbox_test_programs kind suffix)
    add_custom_target(${kind}_programs)
    file(GLOB programs CONFIGURE_DEPENDS tests/${kind}/*${suffix}.c)
    foreach(source ${programs})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} client_core toolbox_core ${ARGN})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${kind})
        add_dependencies(${kind}_programs ${name})
    endforeach()
endfunction()

if(TOOLBOX_TESTS)
    toolbox_test_programs(unit _test cmocka)
    toolbox_test_programs(e2e _program)
    add_dependencies(unit_programs e2e_programs)
    # Its own copy of src/os comes before the one in toolbox_core.
    file(GLOB os_sources CONFIGURE_DEPENDS src/os/*.c)
    target_sources(os_generic_test PRIVATE ${os_sources})
    target_compile_definitions(os_generic_test PRIVATE TB_GENERIC_POSIX)
endif()
if(TOOLBOX_FUZZ)
    toolbox_test_programs(fuzz _fuzz -fsanitize=fuzzer)
elseif(TOOLBOX_TESTS)
    # Never built: it puts what only other builds compile into compile_commands.json, for clang-tidy.
    file(GLOB other_sources CONFIGURE_DEPENDS tests/fuzz/*.c cmake/bundled/*.c)
    add_library(linted_only OBJECT EXCLUDE_FROM_ALL ${other_sources})
    target_link_libraries(linted_only client_core toolbox_core)
endif()
