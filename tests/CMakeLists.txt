add_library(test_support STATIC support/check.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::cmocka Threads::Threads)

foreach(part core config local redis contract formats cli serve install docs)
    add_subdirectory(${part})
endforeach()
