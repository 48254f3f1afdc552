//===- ProgressLine.h - Shows a long search on a terminal -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_SOLVE_PROGRESSLINE_H
#define STOW_TOOLS_STOW_SOLVE_PROGRESSLINE_H

#include "stow/Planning/Offsets/Solver.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/thread.h"

#include <condition_variable>
#include <mutex>

namespace stow::offsets {

/// From the first second of its life to the last, keeps one line of a terminal
/// up to date.
class ProgressLine {
public:
  explicit ProgressLine(llvm::raw_ostream &os)
      : os(os), ticker([this] { tick(); }) {}

  ~ProgressLine() {
    {
      std::lock_guard lock(mutex);
      isOver = true;
    }
    wakeUp.notify_one();
    ticker.join();
  }

  void update(Progress progress) {
    std::lock_guard lock(mutex);
    latest = progress;
  }

private:
  void tick() {
    constexpr const char *clearLine = "\r\x1b[K";
    std::unique_lock lock(mutex);
    unsigned seconds = 0;
    while (!wakeUp.wait_for(lock, std::chrono::seconds(1),
                            [&] { return isOver; })) {
      os << clearLine << ++seconds << " s: ";
      if (latest)
        os << llvm::formatv("height {0}, lower bound {1}, {2:P0} of the effort",
                            latest->height, latest->lowerBound,
                            latest->effortSpent);
      else
        os << "looking for a first plan";
    }
    if (seconds)
      os << clearLine;
  }

  llvm::raw_ostream &os;
  std::mutex mutex;
  std::condition_variable wakeUp;
  std::optional<Progress> latest;
  bool isOver = false;
  llvm::thread ticker;
};

} // namespace stow::offsets

#endif // STOW_TOOLS_STOW_SOLVE_PROGRESSLINE_H
