# A user's project. It fetches ration if REPOSITORY is set, and otherwise finds it installed.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(ration GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(ration)
else()
    find_package(ration 0.1 REQUIRED)
endif()

add_executable(on_shared main.c)
target_link_libraries(on_shared PRIVATE ration::ration)
add_executable(on_static main.c)
target_link_libraries(on_static PRIVATE ration::static)
