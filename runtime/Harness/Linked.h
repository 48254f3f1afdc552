//===- Linked.h - What stow-gpu links to the harness ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_RUNTIME_HARNESS_LINKED_H
#define STOW_RUNTIME_HARNESS_LINKED_H

#include <cstdint>

extern "C" {

/// The two versions of the model. Each takes the address of its results'
/// descriptors, and then that of each argument's.
void stowRunPlanned(void **addresses);
void stowRunUnswapped(void **addresses);

/// Each holds the budget (or -1) and the predicted seconds, then a line for
/// each argument and result:
///
///   argument|arena|result  device|host  <type> <bytes> <rank> <extents...>
extern const char stowPlannedSummary[];
extern const char stowUnswappedSummary[];

/// The bufferized model, with a blank for each figure to be measured.
extern const char stowBlankModel[];

/// The planned version calls this just before the kernel or copy of an op.
void stowNoteOp(int64_t op);

/// And these round each loop on the host, whose trips the planner may not know.
void stowEnterLoop(int64_t op);
void stowLeaveLoop(int64_t op);

} // extern "C"

namespace stow::harness {

/// A blank is this, an op's number or a field of the link, and a closing quote.
inline constexpr char blankStart[] = "\"stow-gpu:";

} // namespace stow::harness

#endif // STOW_RUNTIME_HARNESS_LINKED_H
