//===- Problem.h - Buffers that may leave the device ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_PROBLEM_H
#define STOW_PLANNING_SWAP_PROBLEM_H

#include "Planning/Swap/Link.h"

#include <optional>
#include <vector>

namespace stow::swaps {

using Bytes = int64_t;
/// An index into `Problem::steps`. As a position, it lies just before the step.
using StepId = uint32_t;
/// An index into `Problem::buffers`.
using BufferId = uint32_t;

struct Step {
  double seconds = 0;
  /// What is on the device beside the problem's buffers, during the step and at
  /// the position before it.
  Bytes load = 0, loadBefore = 0;
};

struct Use {
  StepId step = 0;
  /// It needs the contents. A write that leaves some of them does too.
  bool reads = false, writes = false;
  /// It needs the buffer on the host, and not on the device.
  bool onHost = false;
  /// The buffer stays where it is until its next use.
  bool pins = false;
};

struct Buffer {
  /// What it occupies on the device, and what a copy of it moves.
  Bytes size = 0, contents = 0;
  /// By step. The first one writes, and does not read.
  std::vector<Use> uses;
  /// Its place on the host is not ours to allocate.
  bool livesOnHost = false;
};

/// Steps that run one after another.
struct Problem {
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  Link link;
  Bytes capacity = 0;
  std::optional<Bytes> hostCapacity;
};

struct Event {
  enum class Kind : uint8_t {
    StartOut,
    /// After this and its last use, the device buffer is free.
    WaitOut,
    /// Takes a new device buffer, and starts to fill it.
    StartIn,
    WaitIn,
    /// Takes a new device buffer for a use that does not read.
    Renew,
  };

  Kind kind = Kind::StartOut;
  StepId position = 0;
  BufferId buffer = 0;
};

/// In the order in which they happen. A clean buffer leaves the device without
/// an event, after its last use before the next `StartIn` or `Renew`.
using Events = std::vector<Event>;

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_PROBLEM_H
