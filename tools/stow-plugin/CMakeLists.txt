# With static MLIR the plugin would hold a second copy of its host's code.
if(NOT STOW_LINK_MLIR_DYLIB)
  return()
endif()

add_library(StowPlugin MODULE StowPlugin.cpp)
stow_configure_target(StowPlugin)
stow_export_target(StowPlugin)
target_compile_definitions(StowPlugin PRIVATE STOW_VERSION="${Stow_VERSION}")
target_link_libraries(StowPlugin PRIVATE StowPipelines)
set_target_properties(StowPlugin PROPERTIES PREFIX "")
