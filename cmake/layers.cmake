# Folders named after a system hold what only that system builds.
if(WIN32)
  set(KJ_SYSTEM windows)
  set(KJ_OTHER_SYSTEMS "linux|macos|posix")
elseif(APPLE)
  set(KJ_SYSTEM macos)
  set(KJ_OTHER_SYSTEMS "linux|windows")
else()
  set(KJ_SYSTEM linux)
  set(KJ_OTHER_SYSTEMS "macos|windows|nonlinux")
endif()

# kj_sources(VARIABLE FOLDER): this system's C files in and below a folder.
function(kj_sources variable folder)
  get_filename_component(folder ${folder} ABSOLUTE)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "(^|/)(${KJ_OTHER_SYSTEMS})/")
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# kj_layer(NAME dependency...): a static library of the C files in and below this folder.
function(kj_layer name)
  kj_sources(sources .)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Adds every folder one or two levels below `root` that has a CMakeLists.txt.
function(kj_add_subdirectories root)
  file(GLOB lists CONFIGURE_DEPENDS ${root}/*/CMakeLists.txt ${root}/*/*/CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# kj_unit_test(SOURCE library...): a cmocka program, which runs in its source's folder.
function(kj_unit_test source)
  get_filename_component(source ${source} ABSOLUTE)
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(area ${folder} NAME)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${area}_${name} ${source})
  target_link_libraries(${area}_${name} ${ARGN} PkgConfig::CMOCKA m)
  add_test(NAME ${area}/${name} COMMAND ${area}_${name} WORKING_DIRECTORY ${folder})
endfunction()
