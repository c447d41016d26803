if(RATION_REDIS)
    add_executable(bench_redis takes.c)
    target_link_libraries(bench_redis PRIVATE ration_shared PkgConfig::hiredis Threads::Threads)
endif()
