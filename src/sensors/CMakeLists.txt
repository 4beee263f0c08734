kj_layer(kj_sensors kj_record PkgConfig::INIH m)
if(WIN32)
  target_link_libraries(kj_sensors PUBLIC cfgmgr32 powrprof)
endif()
