add_each_subdirectory(.)
