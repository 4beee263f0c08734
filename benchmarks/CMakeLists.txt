add_executable(simulated_run simulated_run.c)
target_link_libraries(simulated_run kj_record)

# The scripts build these where they run; this puts them before the compiler's and lint's checks.
add_library(benchmark_programs OBJECT gpu/loop_opencl.c opencl_launches.c regions.c)
