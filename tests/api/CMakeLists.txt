add_executable(marking marking.c)
target_link_libraries(marking kerjoule Threads::Threads)

add_executable(measuring measuring.c)
target_link_libraries(measuring kerjoule fake_meter)
