# kj_layer(NAME dependency...): a static library of every C file in and below this folder.
function(kj_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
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
