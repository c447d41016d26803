add_executable(test_contract
    main.c subject.c requests.c algorithms.c blocks.c calendar.c concurrency.c counts.c groups.c
    leases.c operations.c policies.c receipts.c several_limits.c turns.c units.c waiting.c)
add_executable(test_differential differential.c draw.c model.c model_state.c subject.c requests.c)

foreach(program contract differential)
    # As a user's program would be, so that they cannot reach or clash with the internals.
    target_link_libraries(test_${program} PRIVATE test_support redis_rig ration_shared)
    foreach(shape memory file redis)
        ration_test(${program}_${shape} COMMAND test_${program} ${shape} LABELS sanitize)
    endforeach()
endforeach()
set_property(TEST contract_memory contract_file contract_redis APPEND PROPERTY LABELS threads)
foreach(shape tls unix sentinel cluster)
    ration_test(contract_${shape} COMMAND test_contract ${shape})
endforeach()
ration_test(differential_cluster COMMAND test_differential cluster)
