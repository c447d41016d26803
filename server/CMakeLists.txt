pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv>=1.44)

# Debian 13 has llhttp as a library, and Debian 12 as source.
pkg_check_modules(llhttp IMPORTED_TARGET libllhttp>=8.1)
if(llhttp_FOUND)
    add_library(ration_llhttp ALIAS PkgConfig::llhttp)
else()
    find_path(RATION_LLHTTP_SOURCE llhttp.c PATHS /usr/share/llhttp REQUIRED)
    find_path(RATION_LLHTTP_INCLUDE llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
    add_library(ration_llhttp STATIC
        ${RATION_LLHTTP_SOURCE}/api.c ${RATION_LLHTTP_SOURCE}/http.c ${RATION_LLHTTP_SOURCE}/llhttp.c)
    target_include_directories(ration_llhttp SYSTEM PUBLIC ${RATION_LLHTTP_INCLUDE})
    target_compile_options(ration_llhttp PRIVATE -w)
    if(RATION_INSTALL)
        install(FILES /usr/share/doc/node-llhttp/copyright TYPE DOC RENAME copyright-llhttp OPTIONAL)
    endif()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(ration_command PRIVATE ${sources})
target_link_libraries(ration_command PRIVATE PkgConfig::uv ration_llhttp Threads::Threads)
