add_library(local_fixture OBJECT fixture.c images.c workload.c)
target_link_libraries(local_fixture PUBLIC test_support ration_objects)

foreach(name fairness fast files holders kills scopes space time)
    ration_c_test(local_${name} SOURCES ${name}.c $<TARGET_OBJECTS:local_fixture> LABELS sanitize)
endforeach()
ration_c_test(local_growth SOURCES growth.c $<TARGET_OBJECTS:local_fixture> LABELS sanitize threads)

# A sanitizer's own instructions and system calls would be stepped through and counted.
foreach(name costs orders steps)
    ration_c_test(local_${name} SOURCES ${name}.c $<TARGET_OBJECTS:local_fixture>)
endforeach()
target_link_options(test_local_costs PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)

ration_python_test(local_model test_model.py)

ration_fuzzer(store_file fuzz_store_file.c workload.c)
target_include_directories(fuzz_store_file PRIVATE ..)
