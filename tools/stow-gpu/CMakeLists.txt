# It needs LLVM's NVPTX back end, and takes the host's from the shared libLLVM.
if(NOT NVPTX IN_LIST LLVM_TARGETS_TO_BUILD OR NOT STOW_LINK_MLIR_DYLIB)
  return()
endif()

stow_add_executable(stow-gpu
  Compiling.cpp
  Planning.cpp
  stow-gpu.cpp

  LINK_LIBS StowCodeGen StowPipelines
)
add_dependencies(stow-gpu StowGpuHarness)
target_include_directories(stow-gpu PRIVATE ${Stow_SOURCE_DIR}/runtime)

# The tool finds the harness from its own folder, in the build and once installed.
set(harness $<TARGET_FILE_NAME:StowGpuHarness>)
file(RELATIVE_PATH installed ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(stow-gpu PRIVATE
  STOW_BUILT_HARNESS="../lib/${harness}"
  STOW_INSTALLED_HARNESS="${installed}/${harness}")
