# The package, ready to require, in build/node/ration. npm's `prepare` builds it this way too.
option(RATION_NODE "Build the Node package" ${RATION_DEVELOP})
if(NOT RATION_NODE OR RATION_SANITIZE OR RATION_FUZZ)
    return() # Node itself is not built with sanitizers.
endif()

# npm fetches the headers for `prepare`. Other builds use those that came with Node.
find_program(RATION_NODE_EXECUTABLE node REQUIRED)
file(REAL_PATH ${RATION_NODE_EXECUTABLE} node)
cmake_path(GET node PARENT_PATH node_bin)
find_path(RATION_NODE_INCLUDE node_api.h HINTS ${node_bin}/../include/node REQUIRED)

set(package ${PROJECT_BINARY_DIR}/node/ration)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(ration_node MODULE ${sources})
set_target_properties(ration_node PROPERTIES
    OUTPUT_NAME ration PREFIX "" SUFFIX .node LIBRARY_OUTPUT_DIRECTORY ${package}/bindings/node)
target_include_directories(ration_node SYSTEM PRIVATE ${RATION_NODE_INCLUDE})
target_compile_definitions(ration_node PRIVATE NAPI_VERSION=8)
# Node-API fixes the parameters of callbacks.
target_compile_options(ration_node PRIVATE ${RATION_STRICT_WARNINGS} -fno-plt -Wno-unused-parameter)
target_link_libraries(ration_node PRIVATE ration::static)
# Node unloads an addon with the last worker that used it, but its pool's threads live on.
target_link_options(ration_node PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)

# Copies, since Node would follow a link and look for the addon in the source.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} lib/*)
foreach(file IN LISTS modules ITEMS package.json LICENSE README.md)
    add_custom_command(OUTPUT ${package}/${file} DEPENDS ${PROJECT_SOURCE_DIR}/${file}
        COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/${file} ${package}/${file})
    list(APPEND copies ${package}/${file})
endforeach()
add_custom_target(ration_node_modules DEPENDS ${copies})
add_dependencies(ration_node ration_node_modules)

if(RATION_DEVELOP)
    foreach(test limits waits express middleware cluster manual)
        ration_test(node_${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/run ${test})
    endforeach()
    # Named apart from those that also run on the oldest Node, where Next does not.
    ration_test(bundlers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/run bundlers)
    ration_python_test(node_cases tests/test_cases.py)
endif()
