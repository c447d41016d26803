foreach(name policy_file check match keys secrets tiers response_headers pause)
    ration_c_test(${name} SOURCES test_${name}.c fixture.c LABELS sanitize)
endforeach()
target_compile_definitions(test_tiers PRIVATE
    FORMATS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests/formats")
ration_c_test(address SOURCES test_address.c LABELS sanitize)
foreach(name policy_file tiers_file address path http_request)
    ration_fuzzer(${name} fuzz_${name}.c)
endforeach()
