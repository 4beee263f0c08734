add_library(model-file STATIC ${PROJECT_SOURCE_DIR}/src/cli/model/model_file.c)
target_link_libraries(model-file kj_analysis PkgConfig::INIH)
kj_unit_tests(model-file)
