add_library(bench_pacing STATIC ${PROJECT_SOURCE_DIR}/src/cli/bench/pacing.c)
target_link_libraries(bench_pacing kj_analysis)
kj_unit_tests(bench_pacing)
