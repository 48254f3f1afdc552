//===- BufferUses.h - Who touches each buffer -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_BUFFERUSES_H
#define STOW_REPORT_BUFFERUSES_H

#include "Analysis/Buffers/BufferFlow.h"

namespace stow {

/// What reports say about a buffer, and planning has no need of.
class BufferUses {
public:
  explicit BufferUses(mlir::FunctionOpInterface function);

  /// Whether the function surely neither writes the buffer nor lets it go.
  bool isReadOnly(mlir::Value buffer) const;
  /// Whether several streams or tasks access the buffer.
  bool isShared(mlir::Value buffer) const;
  /// The ops that write the buffer or a view of it, in program order.
  llvm::SmallVector<mlir::Operation *> getWriters(mlir::Value buffer) const;
  /// Whether an op with `stow.recomputed` writes the buffer or a view of it.
  bool isRecomputed(mlir::Value buffer) const;

  const Timeline timeline;

private:
  /// A task or null, and a stream.
  using Agent = std::pair<mlir::Operation *, int64_t>;

  struct Access {
    std::optional<Agent> agent;
    bool isShared = false, mayChange = false;

    bool merge(const Access &other);
  };

  static Agent getAgent(mlir::Operation *op);

  BufferFlow flow;
  /// By holder, with all holders that it passes its buffer to.
  std::vector<Access> accesses;
};

} // namespace stow

#endif // STOW_REPORT_BUFFERUSES_H
