pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

add_executable(ration_command
    answer.c check.c clear.c give_back.c json.c main.c options.c peek.c purge.c replay.c report.c
    rules.c run.c serve.c session.c stats.c take.c verify.c
    replay/clients.c replay/log_file.c replay/log_line.c replay/summary.c replay/timeline.c)
set_target_properties(ration_command PROPERTIES
    OUTPUT_NAME ration
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(ration_command PRIVATE .)
target_compile_options(ration_command PRIVATE ${RATION_STRICT_WARNINGS})
target_link_libraries(ration_command PRIVATE ration_static PkgConfig::jansson)

if(RATION_SERVER)
    target_compile_definitions(ration_command PRIVATE RATION_SERVER)
    add_subdirectory(serve)
endif()
