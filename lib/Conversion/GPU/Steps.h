//===- Steps.h - The steps of stow-lower-gpu --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_GPU_STEPS_H
#define STOW_CONVERSION_GPU_STEPS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"

/// The steps work on the functions that stand directly in a module. They make
/// `async` ops without dependencies, which `orderByTokens` adds last. Until
/// then, a `gpu.wait` without operands asks the host to wait for all kernels.
namespace stow::gpu_lowering {

/// The driver pins whole pages, so pinned buffers start on pages of their own.
inline constexpr int64_t pageBytes = 4096;

enum Direction : uint8_t { ToHost, FromHost };

struct Swaps {
  /// The copies that were swaps. Each has one use, a `gpu.wait`.
  llvm::DenseMap<mlir::Operation *, Direction> directions{};

  /// The calls of the runtime that start strided copies, each with the copy of
  /// no bytes on whose stream it runs.
  llvm::MapVector<mlir::Operation *, mlir::Operation *> strided;
};

/// What is in the host pool, where only the planned program shows it.
struct HostOps {
  /// The globals that hold host arenas.
  llvm::DenseSet<mlir::Operation *> arenas;
  /// The fills that poison host slots. The host runs them.
  llvm::SetVector<mlir::Operation *> fills;
};

// Legality.cpp

HostOps findHostOps(mlir::ModuleOp root);

/// Whether `op` makes, frees, reads or writes a buffer of buffers. Such a table
/// of descriptors stays on the host, with these ops.
bool handlesTable(mlir::Operation *op);

/// Whether `op` becomes one kernel.
bool isKernel(mlir::Operation *op);

/// An op that gives `buffer`, or a view of it, another name by control flow, a
/// select or a store. Null if there is none.
mlir::Operation *findPassingOn(mlir::Value buffer);

/// Starts the error for an op that cannot be lowered.
mlir::InFlightDiagnostic refuse(mlir::Operation *op);

/// Reports the first op that the other steps cannot handle.
mlir::LogicalResult checkLegality(mlir::ModuleOp module);

// Buffers.cpp

mlir::Value allocateOnDevice(mlir::ImplicitLocOpBuilder &b,
                             mlir::MemRefType type,
                             mlir::ValueRange sizes = {});
void freeOnDevice(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer);
mlir::gpu::MemcpyOp startCopy(mlir::ImplicitLocOpBuilder &b, mlir::Value source,
                              mlir::Value target);
void pin(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer);
void unpin(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer);

/// A pointer of LLVM's.
mlir::Value getFirstElement(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer);

void lowerSwaps(mlir::ModuleOp module, Swaps &swaps);

/// Once all copies have their tokens, gives the strided ones their streams.
void finishStridedCopies(const Swaps &swaps);

/// Lowers the allocations, copies and loads that are outside kernels.
void lowerBuffers(mlir::ModuleOp module);

// Kernels.cpp

/// Parallel for the loops of `op` whose iterations get threads of their own:
/// those that write different elements.
llvm::SmallVector<mlir::utils::IteratorType>
getThreadLoopKinds(mlir::linalg::LinalgOp op);

void outlineKernels(mlir::ModuleOp module, const HostOps &hostOps);

// Stacks.cpp

/// Reports a stack buffer for which a thread of `kernel` has no room.
mlir::LogicalResult checkStack(mlir::Operation *kernel);

/// Moves stack buffers to the kernel's start, where PTX needs them.
void hoistStack(mlir::gpu::LaunchOp launch);

// Arithmetic.cpp

/// Rewrites the ops that upstream would approximate in a kernel, and those that
/// it cannot always lower, such as `math.ipowi` or any op on an f8.
void expandArithmetic(mlir::ModuleOp root);

// SmallFloats.cpp

/// The f32 that a float of 8 bits or fewer stands for.
mlir::Value decodeSmallFloat(mlir::ImplicitLocOpBuilder &b, mlir::Value value);

/// Rounds an f32 or f64 to the nearest value of such a type.
mlir::Value encodeSmallFloat(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                             mlir::FloatType type);

// Globals.cpp

/// Uploads or pins each global that is used, once, when the program is loaded.
void lowerGlobals(mlir::ModuleOp module, const HostOps &hostOps);

// Tokens.cpp

void orderByTokens(mlir::ModuleOp module, const Swaps &swaps);

} // namespace stow::gpu_lowering

#endif // STOW_CONVERSION_GPU_STEPS_H
