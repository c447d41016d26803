# The ways to declare a test. Every test runs in the plain build. Labels add more:
#   sanitize   also under ASan and UBSan
#   threads    also under TSan
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# ration_test(NAME COMMAND ... [LABELS ...])
function(ration_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;LABELS")
    add_test(NAME ${name} COMMAND ${test_COMMAND})
    set(environment
        RATION=${PROJECT_BINARY_DIR}/ration
        RATION_BUILD=${PROJECT_BINARY_DIR}
        RATION_SOURCE=${PROJECT_SOURCE_DIR}
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests
        PYTHONDONTWRITEBYTECODE=1)
    set_tests_properties(${name} PROPERTIES
        LABELS "${test_LABELS}" TIMEOUT 300 ENVIRONMENT "${environment}")
endfunction()

# ration_test_program(NAME SOURCES...): a cmocka program, test_NAME, that can see the internals.
function(ration_test_program name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE test_support ration_objects)
endfunction()

# ration_c_test(NAME SOURCES ... [LABELS ...])
function(ration_c_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LABELS")
    ration_test_program(${name} ${test_SOURCES})
    ration_test(${name} COMMAND test_${name} LABELS ${test_LABELS})
    if(RATION_SANITIZE)
        # At the end of the folder, which may add labels.
        cmake_language(EVAL CODE "cmake_language(DEFER CALL build_only_if_labelled ${name})")
    endif()
endfunction()

function(build_only_if_labelled name)
    get_test_property(${name} LABELS labels)
    set(label sanitize)
    if(RATION_SANITIZE STREQUAL thread)
        set(label threads)
    endif()
    if(NOT label IN_LIST labels)
        set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endfunction()

# ration_python_test(NAME FILE [LABELS ...]): a file of unittest cases.
function(ration_python_test name file)
    ration_test(${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
endfunction()

# ration_fuzzer(NAME SOURCES...): fuzz_NAME, seeded from tests/fuzz/seeds/NAME if that exists.
# Other builds compile its source without linking it, so that the linters see it.
function(ration_fuzzer name)
    if(RATION_FUZZ)
        add_executable(fuzz_${name} ${ARGN})
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
        set_target_properties(fuzz_${name} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
        add_dependencies(fuzzers fuzz_${name})
    else()
        add_library(fuzz_${name} OBJECT ${ARGN})
        if(RATION_SANITIZE)
            set_target_properties(fuzz_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
        endif()
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ration_objects)
endfunction()
add_custom_target(fuzzers)
