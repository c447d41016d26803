pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(ration_command PRIVATE ${sources})
target_link_libraries(ration_command PRIVATE PkgConfig::microhttpd Threads::Threads)
