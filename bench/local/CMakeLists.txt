foreach(name takes log_length)
    add_executable(bench_${name} ${name}.c)
    target_link_libraries(bench_${name} PRIVATE ration_shared Threads::Threads)
endforeach()
