if(NOT RATION_REDIS)
    return()
endif()

# It is loaded into redis-server, which has no sanitizer's runtime.
add_library(redis_clock MODULE ../support/redis_clock.c)
target_compile_options(redis_clock PRIVATE -fno-sanitize=all)
target_link_options(redis_clock PRIVATE -fno-sanitize=all)
target_link_libraries(redis_clock PRIVATE ${CMAKE_DL_LIBS})

add_library(redis_rig STATIC ../support/redis_rig.c ../support/redis_server.c)
target_compile_definitions(redis_rig PRIVATE REDIS_CLOCK_LIBRARY="$<TARGET_FILE:redis_clock>")
target_link_libraries(redis_rig PUBLIC test_support PkgConfig::hiredis)
add_dependencies(redis_rig redis_clock)

add_library(redis_fixture STATIC fixture.c load.c mock.c seam.c)
target_link_libraries(redis_fixture PUBLIC redis_rig ration_objects)
target_compile_definitions(redis_fixture PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/redis.md")

# redis_test(NAME [LABEL...]): the cases in NAME.c.
function(redis_test name)
    ration_c_test(redis_${name} SOURCES ${name}.c LABELS ${ARGN})
    target_link_libraries(test_redis_${name} PRIVATE redis_fixture)
endfunction()

redis_test(borrowed sanitize)
redis_test(cluster sanitize)
redis_test(connections sanitize threads)
redis_test(faults sanitize)
redis_test(formats sanitize)
redis_test(formers sanitize)
redis_test(jobs sanitize)
redis_test(orders sanitize)
redis_test(proxy sanitize)
redis_test(refusal_cache sanitize threads)
redis_test(sentinel sanitize)
redis_test(urls sanitize)
redis_test(walks sanitize)
redis_test(work)
if(RATION_TLS)
    redis_test(tls sanitize)
endif()

target_compile_definitions(test_redis_urls PRIVATE HAS_TLS=$<BOOL:${RATION_TLS}>)

ration_fuzzer(redis_reply fuzz_reply.c)
