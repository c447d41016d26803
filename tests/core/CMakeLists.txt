pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

foreach(name api cycle_clock full hash text zones)
    ration_c_test(core_${name} SOURCES ${name}.c LABELS sanitize)
endforeach()
target_link_libraries(test_core_hash PRIVATE PkgConfig::sodium)
set_property(TEST core_zones APPEND PROPERTY LABELS threads)

foreach(name receipt rule url)
    ration_fuzzer(${name} fuzz_${name}.c)
endforeach()
