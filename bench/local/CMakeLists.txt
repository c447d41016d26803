foreach(name takes log_length)
    add_executable(bench_${name} ${name}.c)
    target_link_libraries(bench_${name} PRIVATE ration_shared Threads::Threads)
endforeach()
# Lazily, so that it also runs on the first release's library, which lacks some functions.
target_link_options(bench_takes PRIVATE LINKER:-z,lazy)
