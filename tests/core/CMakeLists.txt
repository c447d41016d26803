pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

foreach(name api cycle_clock full hash text)
    ration_c_test(core_${name} SOURCES ${name}.c LABELS sanitize)
endforeach()
target_link_libraries(test_core_hash PRIVATE PkgConfig::sodium)

foreach(name receipt rule url)
    ration_fuzzer(${name} fuzz_${name}.c)
endforeach()
