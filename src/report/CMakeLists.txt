kj_layer(kj_report kj_analysis PkgConfig::JANSSON ${CSV_LIBRARY})
