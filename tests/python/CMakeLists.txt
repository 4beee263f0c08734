add_library(fake_draw MODULE draw.c)
target_link_libraries(fake_draw fake_meter)
