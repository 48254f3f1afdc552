//===- Measure.h - Times the link and each op -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_RUNTIME_HARNESS_MEASURE_H
#define STOW_RUNTIME_HARNESS_MEASURE_H

#include "Program.h"

namespace stow::harness {

/// The bufferized model, with `stow.cost` on each op and the link in its
/// target. Each figure is the mean of `runs` runs.
std::string measure(const Program &planned, int runs);

} // namespace stow::harness

#endif // STOW_RUNTIME_HARNESS_MEASURE_H
