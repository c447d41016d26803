# The number in libration.so.N. It rises when programs have to be rebuilt, not with each release.
set(abi_version 1)

pkg_check_modules(ration_needs REQUIRED IMPORTED_TARGET liburiparser nettle)

# Subdirectories add their sources to ration_objects and their libraries to ration_dependencies.
add_library(ration_dependencies INTERFACE)
target_link_libraries(ration_dependencies INTERFACE PkgConfig::ration_needs Threads::Threads)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/store/redis/") # optional, so it adds its own
add_library(ration_objects OBJECT ${sources})
target_include_directories(ration_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_options(ration_objects PRIVATE
    ${RATION_STRICT_WARNINGS} -fno-semantic-interposition -fno-plt)
target_link_libraries(ration_objects PUBLIC ration_dependencies)
# Lets a prefetch ask for a cache line to write. Processors without the instruction ignore it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(ration_objects PRIVATE -mprfchw)
endif()
# A vector that loads two words just stored one by one stalls, which costs a twentieth of a take.
set_source_files_properties(api/fast.c store/local/fast.c PROPERTIES
    COMPILE_OPTIONS -fno-tree-vectorize)
add_subdirectory(store/redis)

add_library(ration_shared SHARED $<TARGET_OBJECTS:ration_objects>)
set_target_properties(ration_shared PROPERTIES
    VERSION ${abi_version}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
    SOVERSION ${abi_version})

# The archive holds one object in which only ration_* is global, so that no internal name can clash
# with a program's own. That takes machine code, whatever the rest of the build asks for.
target_compile_options(ration_objects PRIVATE -fno-lto)
add_custom_command(OUTPUT ration.o
    COMMAND ${CMAKE_LINKER} -r -o ration.o $<TARGET_OBJECTS:ration_objects>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ration.o
    DEPENDS ration_objects $<TARGET_OBJECTS:ration_objects>
    COMMAND_EXPAND_LISTS)
add_library(ration_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/ration.o)

foreach(library ration_shared ration_static)
    set_target_properties(${library} PROPERTIES
        OUTPUT_NAME ration
        LINKER_LANGUAGE C
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:ration_dependencies>)
endforeach()
add_library(ration::ration ALIAS ration_shared)
add_library(ration::static ALIAS ration_static)
