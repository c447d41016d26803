# ngx_http_ration_module.so, for the nginx whose source tree is RATION_NGINX_SOURCE.
find_path(RATION_NGINX_SOURCE src/core/nginx.h PATHS /usr/share/nginx/src NO_DEFAULT_PATH)
cmake_dependent_option(RATION_NGINX "Build the nginx module" ${RATION_COMMAND}
                       RATION_NGINX_SOURCE OFF)
if(NOT RATION_NGINX OR RATION_SANITIZE OR RATION_FUZZ)
    return() # nginx itself is not built with sanitizers. The tests use valgrind instead.
endif()

# nginx's configure writes the headers that describe this machine. --with-compat makes the module
# fit every build of that version which has it too.
set(objs ${CMAKE_CURRENT_BINARY_DIR}/objs)
add_custom_command(OUTPUT ${objs}/ngx_auto_config.h
    COMMAND ln -sfn ${RATION_NGINX_SOURCE}/auto ${RATION_NGINX_SOURCE}/src .
    COMMAND sh ${RATION_NGINX_SOURCE}/configure --with-cc=${CMAKE_C_COMPILER} --with-compat
            --with-threads >configure.log
    DEPENDS ${RATION_NGINX_SOURCE}/src/core/nginx.h
    COMMENT "Configuring nginx's headers")

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(ration_nginx MODULE ${sources} ${objs}/ngx_auto_config.h)
set_target_properties(ration_nginx PROPERTIES
    OUTPUT_NAME ngx_http_ration_module PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(folders core event event/modules event/quic os/unix http http/modules http/v2 http/v3)
list(TRANSFORM folders PREPEND ${RATION_NGINX_SOURCE}/src/)
target_include_directories(ration_nginx SYSTEM PRIVATE ${objs} ${folders})
# nginx fixes the parameters of callbacks, and its strings are not const.
target_compile_options(ration_nginx PRIVATE ${RATION_STRICT_WARNINGS} -fno-plt
    -Wno-unused-parameter -Wno-write-strings)
target_link_options(ration_nginx PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)

# A request passes through a hundred small functions while the caches are cold. So with gcc, the
# folders that it meets are compiled again, to be optimized with the module as one program.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(met "/(api|base|config|http|tally)/[^/]+$")
    get_target_property(library ration_objects SOURCES)
    list(FILTER library INCLUDE REGEX ${met})
    add_library(ration_nginx_library OBJECT ${library})
    set_target_properties(ration_nginx_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(ration_nginx_library PRIVATE ration_objects)
    set(together -flto -finline-functions --param=max-inline-insns-auto=120
        --param=inline-unit-growth=150 --param=large-stack-frame=20000
        --param=large-function-growth=400)
    get_target_property(usual ration_objects COMPILE_OPTIONS)
    list(FILTER usual INCLUDE REGEX "^-(m|fno-plt|fno-semantic)")
    target_compile_options(ration_nginx_library PRIVATE ${usual} ${together})
    target_compile_options(ration_nginx PRIVATE ${usual} -flto)
    target_link_options(ration_nginx PRIVATE ${together} -flto=auto)
    target_sources(ration_nginx PRIVATE $<TARGET_OBJECTS:ration_nginx_library>
        "$<FILTER:$<TARGET_OBJECTS:ration_objects>,EXCLUDE,${met}>")
    target_include_directories(ration_nginx PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(ration_nginx PRIVATE ration_dependencies)
else()
    target_link_libraries(ration_nginx PRIVATE ration::static)
endif()

if(RATION_DEVELOP AND RATION_SERVER AND RATION_REDIS)
    foreach(test requests operator workers default_store)
        ration_python_test(nginx_${test} tests/test_${test}.py)
        set_property(TEST nginx_${test} APPEND PROPERTY ENVIRONMENT
            PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/gateways)
    endforeach()
endif()
