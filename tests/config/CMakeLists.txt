ration_c_test(policy_file SOURCES test_policy_file.c LABELS sanitize)
ration_c_test(address SOURCES test_address.c LABELS sanitize)
ration_fuzzer(policy_file fuzz_policy_file.c)
ration_fuzzer(address fuzz_address.c)
