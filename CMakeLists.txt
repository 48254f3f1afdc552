cmake_minimum_required(VERSION 3.25)
project(Stow VERSION 0.1.0 LANGUAGES C CXX)

option(STOW_ENABLE_ASSERTIONS "Keep assert() on in every build type" OFF)
option(STOW_ENABLE_WERROR "Treat warnings as errors" OFF)
option(STOW_INCLUDE_TESTS "Add the check-stow target" ${PROJECT_IS_TOP_LEVEL})

include(cmake/FindStowMLIR.cmake)
include(cmake/AddStow.cmake)

add_subdirectory(include/stow)
add_subdirectory(lib)
add_subdirectory(tools)
if(STOW_INCLUDE_TESTS)
  add_subdirectory(test)
endif()
