# The whole command but its main function. scripts/fuzz builds it with libFuzzer.
add_executable(fuzz targets.c mutate.c agent.c
               "$<FILTER:$<TARGET_OBJECTS:kj_command>,EXCLUDE,/main\\.c>")
add_dependencies(fuzz kj_command)
target_link_libraries(fuzz $<TARGET_PROPERTY:kj_command,LINK_LIBRARIES>)
target_link_options(fuzz PRIVATE
                    LINKER:--wrap=kj_feed_open_command,--wrap=kj_feed_request,--wrap=kj_feed_read)
# Beside the command, it finds the same data files.
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE driver.c)
endif()
