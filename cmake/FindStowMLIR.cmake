# Finds MLIR 22 and its TableGen rules, for a build of Stowage.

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

# On its own, Stowage links MLIR the way MLIR's tools do.
if(PROJECT_IS_TOP_LEVEL)
  if(TARGET MLIR AND LLVM_LINK_LLVM_DYLIB)
    set(shared_by_default ON)
  endif()
  option(STOW_LINK_MLIR_DYLIB "Link the shared libMLIR" ${shared_by_default})
endif()
include(${CMAKE_CURRENT_LIST_DIR}/StowLinkMLIR.cmake)
