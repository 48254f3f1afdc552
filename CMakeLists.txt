cmake_minimum_required(VERSION 3.25)
project(Stow VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Fits tensor programs into a given number of bytes")

option(STOW_ENABLE_ASSERTIONS "Keep assert() on in every build type" OFF)
option(STOW_ENABLE_WERROR "Treat warnings as errors" OFF)
option(STOW_INCLUDE_TESTS "Add the check-stow target" ${PROJECT_IS_TOP_LEVEL})
option(STOW_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
set(STOW_INCLUDE_DIRS ${Stow_SOURCE_DIR}/include CACHE INTERNAL "For a host's TableGen")

include(GNUInstallDirs)
include(cmake/FindStowMLIR.cmake)
include(cmake/AddStow.cmake)

add_subdirectory(include/stow)
add_subdirectory(lib)
add_subdirectory(runtime)
add_subdirectory(tools)
if(STOW_INCLUDE_TESTS)
  add_subdirectory(test)
endif()
if(STOW_INSTALL)
  include(cmake/InstallStow.cmake)
endif()
