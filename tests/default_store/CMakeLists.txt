if(NOT RATION_SERVER)
    return()
endif()
add_executable(take_for take_for.c)
target_link_libraries(take_for PRIVATE ration_static)

ration_python_test(default_place test_place.py LABELS sanitize)
ration_python_test(default_takeover test_takeover.py)
ration_python_test(default_operator test_operator.py LABELS sanitize)
