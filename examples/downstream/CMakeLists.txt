cmake_minimum_required(VERSION 3.25)
project(Npu LANGUAGES C CXX)

if(NOT TARGET Stow::Stow)
  find_package(Stow REQUIRED)
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# The compiler.

set(LLVM_TARGET_DEFINITIONS NpuOps.td)
set(includes EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS} ${STOW_INCLUDE_DIRS})
mlir_tablegen(NpuDialect.h.inc -gen-dialect-decls -dialect=npu ${includes})
mlir_tablegen(NpuDialect.cpp.inc -gen-dialect-defs -dialect=npu ${includes})
mlir_tablegen(NpuOps.h.inc -gen-op-decls ${includes})
mlir_tablegen(NpuOps.cpp.inc -gen-op-defs ${includes})

add_executable(npuc npuc.cpp Lowering.cpp Models.cpp NpuOps.cpp ${TABLEGEN_OUTPUT})
target_include_directories(npuc SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(npuc PRIVATE Stow::Stow)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(npuc PRIVATE -fno-rtti)
endif()

# The model, compiled and linked with a simulator of the device.

set(tools ${LLVM_TOOLS_BINARY_DIR})
add_custom_command(OUTPUT model.o model.h
  COMMAND npuc ${PROJECT_SOURCE_DIR}/model.mlir --sram=32KiB
    --header=model.h -o calls.mlir
  COMMAND ${tools}/mlir-opt calls.mlir --expand-strided-metadata --lower-affine
    --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts -o llvm.mlir
  COMMAND ${tools}/mlir-translate llvm.mlir --mlir-to-llvmir -o model.ll
  COMMAND ${tools}/llc model.ll --filetype=obj --relocation-model=pic -o model.o
  DEPENDS npuc model.mlir
  VERBATIM)

add_executable(run-model run-model.c simulator.c model.o model.h)
target_include_directories(run-model PRIVATE ${PROJECT_BINARY_DIR})
