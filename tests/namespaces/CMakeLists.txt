if(RATION_REDIS)
    ration_c_test(namespaces SOURCES namespaces.c LABELS sanitize)
    target_link_libraries(test_namespaces PRIVATE redis_rig)
endif()
