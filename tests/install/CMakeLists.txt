ration_python_test(abi test_abi.py)
ration_python_test(other_builds test_other_builds.py)
ration_python_test(race test_race.py)
if(RATION_INSTALL)
    ration_python_test(install test_install.py)
    # On the Python that the package is built for, whose pip and setuptools it uses.
    find_program(RATION_PYTHON_EXECUTABLE python3 HINTS /usr/bin REQUIRED)
    ration_test(packages
        COMMAND ${RATION_PYTHON_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_packages.py)
endif()

# Not optimized, to be quick. ./dev test-musl and ./dev test-arm64 are, and try more stores.
if(CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL x86_64)
    set(musl_stores memory file redis)
    set(arm64_stores file)
    foreach(platform musl arm64)
        ration_test(platform_${platform} COMMAND ${CMAKE_COMMAND} -E env CMAKE_BUILD_TYPE=None
            ${CMAKE_CURRENT_SOURCE_DIR}/platform.sh ${platform}
            ${CMAKE_CURRENT_BINARY_DIR}/${platform} ${${platform}_stores})
    endforeach()
endif()

# The tests compile these themselves; this is for the linters.
add_library(install_programs OBJECT consumer/main.c fortify.c)
target_compile_options(install_programs PRIVATE -Wno-unused-parameter)
target_link_libraries(install_programs PRIVATE ration::ration)
