# Sets `cache`: the folder outside the checkout in which sources, built libraries and toolchains are kept.

if(DEFINED ENV{TOOLBOX_CACHE})
    file(TO_CMAKE_PATH "$ENV{TOOLBOX_CACHE}" cache)
elseif(DEFINED ENV{XDG_CACHE_HOME})
    set(cache "$ENV{XDG_CACHE_HOME}/toolbox-build")
elseif(DEFINED ENV{HOME})
    file(TO_CMAKE_PATH "$ENV{HOME}/.cache/toolbox-build" cache)
else()
    set(cache "${CMAKE_BINARY_DIR}/cache")
endif()
