add_library(fit_simulator STATIC simulator.c programs.c sensors.c)
target_link_libraries(fit_simulator PUBLIC kj_analysis)
target_include_directories(fit_simulator PUBLIC .)
kj_unit_tests(fit_simulator)
