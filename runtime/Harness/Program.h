//===- Program.h - Runs one version of the model ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_RUNTIME_HARNESS_PROGRAM_H
#define STOW_RUNTIME_HARNESS_PROGRAM_H

#include "Device.h"

#include <vector>

namespace stow::harness {

/// The memory behind one argument: on the device, or pinned.
class Buffer {
public:
  Buffer(size_t bytes, bool onHost);
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer();

  void *getAddress() const { return address; }

private:
  void *address = nullptr;
  bool onHost;
};

struct Parameter {
  size_t getBytes() const;

  std::string role, element;
  bool onHost = false;
  size_t elementBytes = 0;
  std::vector<int64_t> shape;
};

struct Outcome {
  /// The bytes of each result, and then of each argument after the run.
  std::vector<std::string> values;
  size_t resultCount = 0;
  /// How many floating-point results are infinite or NaN.
  size_t notFinite = 0;
  double seconds = 0;
  /// The most that arenas, results and unplanned buffers took at once.
  size_t peakBytes = 0;
  /// How far the driver's free memory had fallen when the function returned.
  int64_t driverBytes = 0;
};

class Program {
public:
  Program(void (*entry)(void **), const char *summary);

  /// Calls the function on fresh inputs, which are the same every time. The
  /// observer hears of that call alone.
  Outcome run(cuda::Observer *observer = nullptr) const;

  /// The bytes of the arguments that have this role and are in this place.
  size_t getBytes(const char *role, bool onHost) const;

  int64_t budget = -1;
  double predictedSeconds = 0;

private:
  void (*entry)(void **);
  std::vector<Parameter> arguments, results;
};

} // namespace stow::harness

#endif // STOW_RUNTIME_HARNESS_PROGRAM_H
