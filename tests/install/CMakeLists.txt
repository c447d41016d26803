ration_python_test(abi test_abi.py)
ration_python_test(other_builds test_other_builds.py)
if(RATION_INSTALL)
    ration_python_test(install test_install.py)
endif()

# The tests compile it themselves; this is for the linters.
add_library(install_consumer OBJECT consumer/main.c)
target_link_libraries(install_consumer PRIVATE ration::ration)
