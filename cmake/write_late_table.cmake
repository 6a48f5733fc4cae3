# Writes OUTPUT: for each function that the archive CORE takes from one of LIBRARIES (pairs of a soname and a file), a
# row of tb_late_functions, and a function of that name which jumps to the row's entry in tb_late_addresses.

cmake_minimum_required(VERSION 3.25)

function(list_symbols result type)
    execute_process(COMMAND ${NM} ${ARGN} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " ${type} [A-Za-z0-9_]+" symbols "${listing}")
    list(TRANSFORM symbols REPLACE "^ . " "")
    list(REMOVE_DUPLICATES symbols)
    set(${result} ${symbols} PARENT_SCOPE)
endfunction()

set(jump_x86_64 [[endbr64; jmp *tb_late_addresses+@offset@(%rip)]])
set(jump_aarch64 [[hint 34; adrp x16, tb_late_addresses+@offset@; ldr x16, [x16, :lo12:tb_late_addresses+@offset@]; br x16]])

list_symbols(called U --undefined-only ${CORE})
list(FILTER called EXCLUDE REGEX "^tb_")
set(offset 0)
while(LIBRARIES)
    list(POP_FRONT LIBRARIES soname file)
    list_symbols(offered T --dynamic --defined-only ${file})
    foreach(name ${called})
        if(name IN_LIST offered)
            string(CONFIGURE "${jump_${PROCESSOR}}" jump @ONLY)
            string(APPEND rows "{\"${soname}\", \"${name}\"},\n")
            string(APPEND jumps "__asm__(\".pushsection .text; .globl ${name}; .hidden ${name}; .type ${name}, %function; "
                                "${name}: ${jump}; .popsection\");\n")
            math(EXPR offset "${offset} + 8")
        endif()
    endforeach()
endwhile()

file(WRITE ${OUTPUT} "#include \"base/library.h\"
const tb_late_function tb_late_functions[] = {\n${rows}{0}};
void *tb_late_addresses[TB_COUNT(tb_late_functions)];\n${jumps}")
