foreach(name growth full)
    add_executable(bench_${name} ${name}.c)
    target_link_libraries(bench_${name} PRIVATE ration_shared)
endforeach()
