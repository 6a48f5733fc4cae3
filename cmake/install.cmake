# What `cmake --install` puts in place. The binary itself writes its manual page and its completion scripts.

function(toolbox_install_output file destination)
    add_custom_command(OUTPUT ${file} COMMAND toolbox ${ARGN} > ${file} DEPENDS toolbox VERBATIM)
    add_custom_target(write_${file} ALL DEPENDS ${file})
    get_filename_component(folder ${destination} DIRECTORY)
    get_filename_component(name ${destination} NAME)
    install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${folder} RENAME ${name})
endfunction()

install(TARGETS toolbox)
toolbox_install_output(toolbox.1 ${CMAKE_INSTALL_MANDIR}/man1/toolbox.1 __man)
toolbox_install_output(toolbox.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions/toolbox completion bash)
toolbox_install_output(toolbox.zsh ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions/_toolbox completion zsh)
toolbox_install_output(toolbox.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/toolbox.fish completion fish)
install(FILES packaging/toolbox.service DESTINATION lib/systemd/system)
# The manual keeps the layout of the source, since the README is its index and its links are relative.
install(FILES README.md LICENSE ${PROJECT_BINARY_DIR}/THIRD-PARTY-NOTICES DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

# From this, scripts/package finds the packages that no link reveals.
list(FILTER late_libraries INCLUDE REGEX /)
list(JOIN late_libraries "\n" late_files)
file(CONFIGURE OUTPUT late-libraries.txt CONTENT "${late_files}")
