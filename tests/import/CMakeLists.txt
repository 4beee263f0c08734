kj_unit_tests(kj_import kj_analysis)
