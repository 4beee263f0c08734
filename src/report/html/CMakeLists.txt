# The page carries its style sheet, so the command does too.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS style.css)
file(READ style.css digits HEX)
string(REGEX REPLACE ".." "0x\\0," bytes ${digits})
file(CONFIGURE OUTPUT style.c CONTENT "const char kj_html_style[] = {${bytes}0};\n")
target_sources(kj_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/style.c)
