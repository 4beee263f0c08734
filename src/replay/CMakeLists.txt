# The part that every API shares. Each hook builds its own folder below this one.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kj_replay STATIC ${sources})
target_link_libraries(kj_replay PUBLIC kj_os)
