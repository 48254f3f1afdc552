# Finds MLIR 22 and defines the two targets through which we link it:
# StowLLVM (LLVM Support) and StowMLIR.

find_program(STOW_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(STOW_LLVM_CONFIG)
  execute_process(COMMAND ${STOW_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(MLIR REQUIRED CONFIG HINTS ${llvm_prefix})
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Stowage needs MLIR 22, but ${MLIR_DIR} holds "
    "${LLVM_PACKAGE_VERSION}. Set MLIR_DIR to <prefix>/lib/cmake/mlir.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# A process must hold one copy of MLIR, so we link it the way its tools do.
if(TARGET MLIR AND LLVM_LINK_LLVM_DYLIB)
  set(shared_by_default ON)
endif()
option(STOW_LINK_MLIR_DYLIB "Link the shared libMLIR" ${shared_by_default})

add_library(StowLLVM INTERFACE)
target_include_directories(StowLLVM SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(StowLLVM INTERFACE
  $<IF:$<BOOL:${LLVM_LINK_LLVM_DYLIB}>,LLVM,LLVMSupport>)

add_library(StowMLIR INTERFACE)
target_include_directories(StowMLIR SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS})
if(STOW_LINK_MLIR_DYLIB)
  target_link_libraries(StowMLIR INTERFACE MLIR StowLLVM)
else()
  target_link_libraries(StowMLIR INTERFACE MLIRRegisterAllDialects
    MLIRRegisterAllExtensions MLIRRegisterAllPasses MLIROptLib StowLLVM)
endif()
