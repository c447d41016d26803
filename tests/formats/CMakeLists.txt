ration_c_test(formats SOURCES formats.c LABELS sanitize)
target_link_libraries(test_formats PRIVATE redis_rig)
target_compile_definitions(test_formats PRIVATE FORMATS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
