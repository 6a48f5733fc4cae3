# Prints the Debian mirror, for scripts/in-debian.

cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)
toolbox_find_mirror(mirror)
message(NOTICE ${mirror})
