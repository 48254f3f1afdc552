stow_add_library(StowPlanView
  Json.cpp
  OutputFile.cpp
  Page.cpp
)

# The page, with its style and scripts filled in, becomes one string literal.
foreach(file page.html page.css parse.js layout.js chart.js page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
  string(MAKE_C_IDENTIFIER ${file} variable)
  file(READ page/${file} ${variable})
endforeach()
string(CONFIGURE "${page_html}" page @ONLY)
file(CONFIGURE OUTPUT Page.html.inc CONTENT "R\"stow(@page@)stow\"\n" @ONLY)
target_include_directories(StowPlanView PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
