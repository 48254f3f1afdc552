//===- TimeBound.h - A time that no plan can beat ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_TIMEBOUND_H
#define STOW_FIT_TIMEBOUND_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace stow {

/// A lower bound for a function on tensors, however it is tiled, streamed or
/// recomputed. No plan does less arithmetic than the ops of its first block,
/// nor leaves out a slow tensor of which one of them reads every element.
double getTensorTimeBound(mlir::FunctionOpInterface function,
                          bool hasSlowConstants);

} // namespace stow

#endif // STOW_FIT_TIMEBOUND_H
