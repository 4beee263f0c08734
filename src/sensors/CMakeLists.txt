kj_layer(kj_sensors kj_record PkgConfig::INIH m)
