add_library(StowStandIn SHARED EXCLUDE_FROM_ALL
  StandIn/Api.cpp
  StandIn/Memory.cpp
  StandIn/PtxInterpreter.cpp
  StandIn/PtxParser.cpp
  StandIn/Streams.cpp
)
stow_configure_target(StowStandIn)
target_include_directories(StowStandIn PRIVATE ${Stow_SOURCE_DIR}/runtime)
target_compile_options(StowStandIn PRIVATE -frounding-math -ffp-contract=off)
set_target_properties(StowStandIn PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)

add_dependencies(stow-test-depends StowCudaRuntime StowStandIn)
if(TARGET stow-gpu)
  add_dependencies(stow-test-depends stow-gpu)
endif()
