kj_unit_tests(kj_sensors)

# The fakes are not under test, and what they link was not built for a sanitizer.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

pkg_check_modules(UMOCKDEV REQUIRED IMPORTED_TARGET umockdev-1.0)
add_executable(fake_bus fake_bus.c fake_chips.c)
target_link_libraries(fake_bus fake_meter PkgConfig::UMOCKDEV m)

add_executable(fake_line_meter fake_line_meter.c)
target_link_libraries(fake_line_meter fake_meter)

add_library(skewed_clock MODULE skewed_clock.c)
target_link_libraries(skewed_clock ${CMAKE_DL_LIBS})
