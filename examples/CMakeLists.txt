# Linked as a user's program would be, and run by tests/cli/test_examples.py.
foreach(example api_limit expensive_outcome leased_job login_lockout throttle)
    add_executable(${example} ${example}.c)
    target_compile_options(${example} PRIVATE ${RATION_STRICT_WARNINGS})
    target_link_libraries(${example} PRIVATE ration::ration)
endforeach()
target_link_libraries(login_lockout PRIVATE crypt)
