# Defines the targets through which our libraries link upstream's: StowLLVM
# (LLVM Support), StowMLIR, and StowMLIRCAPI (the core of MLIR's C API).
#
# Our archives are the same however MLIR is linked, so the installed package
# reads this file too, and each host makes the choice for itself.

if(NOT DEFINED STOW_LINK_MLIR_DYLIB)
  set(STOW_LINK_MLIR_DYLIB ${MLIR_LINK_MLIR_DYLIB})
endif()
if(STOW_LINK_MLIR_DYLIB AND NOT TARGET MLIR)
  message(FATAL_ERROR "STOW_LINK_MLIR_DYLIB or MLIR_LINK_MLIR_DYLIB is on, but "
    "the MLIR in ${MLIR_DIR} has no shared libMLIR.")
endif()

add_library(StowLLVM INTERFACE IMPORTED)
target_include_directories(StowLLVM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(StowLLVM INTERFACE
  $<IF:$<BOOL:${LLVM_LINK_LLVM_DYLIB}>,LLVM,LLVMSupport>)

add_library(StowMLIR INTERFACE IMPORTED)
target_include_directories(StowMLIR INTERFACE ${MLIR_INCLUDE_DIRS})
add_library(StowMLIRCAPI INTERFACE IMPORTED)
if(STOW_LINK_MLIR_DYLIB)
  target_link_libraries(StowMLIR INTERFACE MLIR StowLLVM)
  # libMLIR lacks the C API, whose target would bring in MLIR's other archives.
  get_target_property(stow_capi_archive MLIRCAPIIR LOCATION)
  target_link_libraries(StowMLIRCAPI INTERFACE ${stow_capi_archive} StowMLIR)
else()
  target_link_libraries(StowMLIR INTERFACE MLIRRegisterAllDialects
    MLIRRegisterAllExtensions MLIRRegisterAllPasses MLIROptLib StowLLVM)
  target_link_libraries(StowMLIRCAPI INTERFACE MLIRCAPIIR StowMLIR)
endif()

# A process with two copies of MLIR aborts at run time. These properties make
# CMake refuse a target that links both Stowage and MLIR in its other form.
set_property(TARGET StowMLIR PROPERTY COMPATIBLE_INTERFACE_BOOL STOW_LINK_MLIR_DYLIB)
if(STOW_LINK_MLIR_DYLIB)
  set_property(TARGET StowMLIR PROPERTY INTERFACE_STOW_LINK_MLIR_DYLIB ON)
  set_property(TARGET MLIRIR PROPERTY INTERFACE_STOW_LINK_MLIR_DYLIB OFF)
elseif(TARGET MLIR)
  set_property(TARGET StowMLIR PROPERTY INTERFACE_STOW_LINK_MLIR_DYLIB OFF)
  set_property(TARGET MLIR PROPERTY INTERFACE_STOW_LINK_MLIR_DYLIB ON)
endif()
