set(STOW_BACK_ENDS AArch64 ARM RISCV X86)
foreach(back_end ${STOW_BACK_ENDS})
  if(NOT back_end IN_LIST LLVM_TARGETS_TO_BUILD)
    message(STATUS "No stow-compile: this LLVM lacks the ${back_end} back end")
    return()
  endif()
endforeach()

stow_add_tool_objects(StowCompileObjects
  Dialects.cpp
  Lowering.cpp
  Optimizing.cpp
  Preparing.cpp
  Signature.cpp
  Weights.cpp
  stow-compile.cpp
)

# It takes the back ends from the shared libLLVM. The wheel links its own copy.
if(STOW_LINK_MLIR_DYLIB)
  stow_add_executable(stow-compile LINK_LIBS StowCodeGen StowCompileObjects)
endif()
