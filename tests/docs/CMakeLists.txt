add_executable(picture picture.c)
target_link_libraries(picture PRIVATE ration_shared)
ration_python_test(docs test_docs.py)
