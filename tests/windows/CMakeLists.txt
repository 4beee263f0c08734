kj_unit_tests(kj_sensors)
