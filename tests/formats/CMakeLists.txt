add_library(formats_kept STATIC kept.c)
target_link_libraries(formats_kept PUBLIC test_support)
target_compile_definitions(formats_kept PUBLIC FORMATS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")

ration_c_test(formats SOURCES formats.c LABELS sanitize)
target_link_libraries(test_formats PRIVATE formats_kept)

# A sanitizer's own instructions would be stepped through.
ration_c_test(formats_conversion SOURCES conversion.c ../local/images.c)
target_link_libraries(test_formats_conversion PRIVATE formats_kept)

if(RATION_REDIS)
    ration_c_test(formats_redis SOURCES redis.c LABELS sanitize)
    target_link_libraries(test_formats_redis PRIVATE formats_kept redis_rig)
endif()
