if(NOT RATION_COMMAND)
    return()
endif()

ration_python_test(replay test_replay.py LABELS sanitize)

set(replay ${PROJECT_SOURCE_DIR}/cli/replay)
ration_fuzzer(log_line fuzz_log_line.c ${replay}/log_line.c ${replay}/timeline.c)
target_include_directories(fuzz_log_line PRIVATE ${PROJECT_SOURCE_DIR}/cli)
