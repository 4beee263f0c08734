kj_layer(kj_os ${KJ_SYSTEM_LIBRARIES})
if(WIN32)
  # Programs start in windows/start.c, and get the 8 MiB of stack that they have elsewhere.
  set(options -municode -Wl,--undefined=wmain,--wrap=__mingw_vfprintf,--stack=0x800000)
  target_link_options(kj_os INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${options}>")
endif()
