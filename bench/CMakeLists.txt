foreach(suite local redis serve)
    add_subdirectory(${suite})
endforeach()
