# The package, ready to import, in build/python. setup.py builds it this way too.
option(RATION_PYTHON "Build the Python package" ${RATION_DEVELOP})
if(NOT RATION_PYTHON OR RATION_SANITIZE OR RATION_FUZZ)
    return() # Python itself is not built with sanitizers.
endif()

# The system's own comes first, since it has the frameworks that the tests use.
find_program(RATION_PYTHON_EXECUTABLE python3 HINTS /usr/bin REQUIRED)
execute_process(
    COMMAND ${RATION_PYTHON_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('include'))"
    OUTPUT_VARIABLE python_include OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# A free-threaded Python has no stable ABI, and takes only a build of its own.
execute_process(
    COMMAND ${RATION_PYTHON_EXECUTABLE} -c "from sysconfig import get_config_var as get
print(get('EXT_SUFFIX') if get('Py_GIL_DISABLED') else '.abi3.so')"
    OUTPUT_VARIABLE python_suffix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${python_include}/Python.h)
    message(FATAL_ERROR "${python_include} has no Python.h; install the likes of python3-dev")
endif()

set(package ${PROJECT_BINARY_DIR}/python/ration)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(ration_python MODULE ${sources})
set_target_properties(ration_python PROPERTIES
    OUTPUT_NAME _core PREFIX "" SUFFIX ${python_suffix} LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(ration_python SYSTEM PRIVATE ${python_include})
# Python's API fixes the parameters of methods, and keeps their addresses as void *.
target_compile_options(ration_python PRIVATE ${RATION_STRICT_WARNINGS} -fno-plt
    -Wno-unused-parameter -Wno-pedantic)
target_link_libraries(ration_python PRIVATE ration::static m)
target_link_options(ration_python PRIVATE LINKER:--exclude-libs,ALL)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ration ration/*.*)
foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ration/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(RATION_DEVELOP)
    foreach(test cases limits waits asyncio middleware frameworks routes servers manual memory)
        ration_test(python_${test}
            COMMAND ${RATION_PYTHON_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/tests/test_${test}.py)
    endforeach()
endif()
