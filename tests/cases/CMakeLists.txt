if(NOT RATION_SERVER)
    return()
endif()

pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
add_executable(cases_in_c in_c.c)
target_link_libraries(cases_in_c PRIVATE ration_static PkgConfig::jansson)
ration_python_test(cases test_cases.py LABELS sanitize)
