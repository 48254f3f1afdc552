# A project that takes Stowage in each of the ways in docs/embedding.md.
cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C CXX)

find_package(MLIR REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(AddLLVM)
include(AddMLIR)

if(FROM STREQUAL git)
  include(FetchContent)
  FetchContent_Declare(Stow GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(Stow)
elseif(FROM STREQUAL folder)
  # Where FetchContent put it, so that one build serves both.
  add_subdirectory(${CMAKE_BINARY_DIR}/_deps/stow-src _deps/stow-build)
else()
  find_package(Stow 0.1 REQUIRED)
  find_package(Stow REQUIRED)

  # No installed header may need one that is not installed.
  file(GLOB_RECURSE headers ${STOW_INCLUDE_DIRS}/stow/*.h ${STOW_INCLUDE_DIRS}/stow-c/*.h)
  list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"")
  list(JOIN headers "\n" includes)
  file(CONFIGURE OUTPUT headers.cpp CONTENT "${includes}\n")
  add_library(headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_BINARY_DIR}/headers.cpp)
  target_link_libraries(headers PRIVATE Stow::Stow)
endif()

add_executable(host host.cpp)
target_link_libraries(host PRIVATE Stow::Stow ${ALSO_LINK})
mlir_target_link_libraries(host PRIVATE MLIRIR MLIRParser MLIRPass MLIRTosaDialect)

add_executable(solver solver.cpp)
target_link_libraries(solver PRIVATE Stow::Planning)

add_executable(capi ../../../CAPI/Inputs/capi.c)
target_link_libraries(capi PRIVATE Stow::CAPI)
