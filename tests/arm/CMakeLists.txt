# This machine's side of the comparisons in emulated.py.
add_executable(record-sample sample.c)
target_link_libraries(record-sample kj_record)
add_executable(record-dump ../cuda/dump.c)
target_link_libraries(record-dump kj_record)
