# ration.so, for the PHP that RATION_PHP_CONFIG describes. config.m4 is the way through phpize.
if(NOT RATION_PHP)
    return()
endif()
if(RATION_SANITIZE OR RATION_FUZZ)
    return() # PHP itself is not built that way. The tests use valgrind instead.
endif()

function(ask_php_config option variable)
    execute_process(COMMAND ${RATION_PHP_CONFIG} ${option} OUTPUT_VARIABLE answer
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

ask_php_config(--vernum php_version)
if(php_version LESS 80200)
    message(WARNING "The PHP extension needs PHP 8.2 or later, and is left out.")
    return()
endif()
ask_php_config(--includes php_includes)
separate_arguments(php_includes)
list(TRANSFORM php_includes REPLACE "^-I" "")

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(ration_php MODULE ${sources})
set_target_properties(ration_php PROPERTIES
    OUTPUT_NAME ration PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_EXTENSIONS ON)
target_include_directories(ration_php SYSTEM PRIVATE ${php_includes})
# Methods are declared in the generated header, which only module.c can include, and PHP's macros
# choose the parameters and their names.
target_compile_options(ration_php PRIVATE ${RATION_STRICT_WARNINGS} -fno-strict-aliasing
    -Wno-missing-prototypes -Wno-unused-parameter -Wno-shadow)
target_link_libraries(ration_php PRIVATE ration::static m)
target_link_options(ration_php PRIVATE LINKER:--exclude-libs,ALL)

if(RATION_DEVELOP)
    foreach(test phpt cases valgrind fpm manual frameworks phpize)
        ration_python_test(php_${test} tests/test_${test}.py)
        set_property(TEST php_${test} APPEND PROPERTY
            ENVIRONMENT RATION_PHP_CONFIG=${RATION_PHP_CONFIG})
    endforeach()
endif()
