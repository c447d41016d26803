pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c ../json/*.c ../logs/*.c)
add_executable(ration_command ${sources})
set_target_properties(ration_command PROPERTIES
    OUTPUT_NAME ration
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(ration_command PRIVATE . ${PROJECT_SOURCE_DIR})
target_compile_options(ration_command PRIVATE ${RATION_STRICT_WARNINGS})
target_link_libraries(ration_command PRIVATE ration_static PkgConfig::jansson PkgConfig::zlib)

if(RATION_SERVER)
    target_compile_definitions(ration_command PRIVATE RATION_SERVER)
    add_subdirectory(../server ${PROJECT_BINARY_DIR}/server)
endif()
