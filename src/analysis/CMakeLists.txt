kj_layer(kj_analysis kj_record PkgConfig::LAPACK stdc++ m)
