add_executable(stage stage.c)
target_link_libraries(stage kj_record)
