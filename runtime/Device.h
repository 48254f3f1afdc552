//===- Device.h - One GPU with three streams --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_RUNTIME_DEVICE_H
#define STOW_RUNTIME_DEVICE_H

#include "Driver.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace stow::cuda {

/// The driver's streams that we use: those of the swap planner's machine.
enum Lane : uint8_t { Compute, ToHost, FromHost };
inline constexpr size_t laneCount = 3;

/// An event, recorded behind all work that a lane has been given so far.
class Mark {
public:
  explicit Mark(Lane lane, bool timed = false);
  Mark(const Mark &) = delete;
  Mark &operator=(const Mark &) = delete;
  ~Mark();

  Event getEvent() const { return event; }
  bool isAfter(const Mark &other) const { return serial > other.serial; }

  /// Waits for this mark. Both must be timed.
  double getSecondsSince(const Mark &start) const;

private:
  Event event = nullptr;
  uint64_t serial;
};

/// What lowered code holds as a stream or an event: a set of work to come
/// after. Upstream's lowering makes a stream at every fork and join. The driver
/// would fold that many onto a few hardware queues, where copies and kernels
/// could queue behind each other, so they are folded onto the lanes here.
class Sequence {
public:
  /// Makes `lane` wait for this sequence, whose next op is about to go there.
  Stream continueOn(Lane lane);

  /// Adds the work that `other` has so far.
  void join(Sequence &other);

  /// Blocks until the work so far is done.
  void finish();

private:
  void markLastOp();

  std::array<std::shared_ptr<Mark>, laneCount> marks;
  /// The lane of the last op, if no mark stands for it yet.
  std::optional<Lane> unmarked;
};

/// Hears of each kernel and copy, just before and after it joins its lane.
class Observer {
public:
  virtual ~Observer() = default;
  virtual void willIssue(Lane lane) = 0;
  virtual void didIssue(Lane lane) = 0;
};

/// The first GPU that the process can see. All use is inside a Session.
class Device {
public:
  static Device &get();

  std::string getName() const;
  Stream getStream(Lane lane) const { return streams[lane]; }

  void *allocate(size_t bytes);
  void free(void *pointer);

  /// A copy between pinned and device memory takes the lane of its direction.
  void copy(void *target, const void *source, size_t bytes, Sequence &sequence);

  /// How often a strided copy repeats what lies inside, and how many bytes
  /// apart.
  struct Repeat {
    int64_t count, targetStep, sourceStep;
  };
  void copy(char *target, const char *source, int64_t width, Repeat rows,
            Repeat planes, Sequence &sequence);

  /// Calls `enqueue` with the stream on which `sequence` goes on.
  template <typename Enqueue>
  void issue(Lane lane, Sequence &sequence, Enqueue enqueue) {
    Stream stream = sequence.continueOn(lane);
    if (observer)
      observer->willIssue(lane);
    enqueue(stream);
    if (observer)
      observer->didIssue(lane);
  }

  /// The size of each live allocation, their sum, and the most that it was.
  std::unordered_map<void *, size_t> sizes;
  size_t liveBytes = 0, peakBytes = 0;
  Observer *observer = nullptr;

private:
  friend class Session;
  Device();

  int device = 0;
  Context context = nullptr;
  std::array<Stream, laneCount> streams = {};
  std::recursive_mutex mutex;
  std::atomic<bool> isExiting = false;
};

/// Gives a thread the device, and makes its context current, for a while.
class Session {
public:
  /// The driver shuts down at exit, before the destructors of lowered code run.
  /// It has then released everything itself.
  enum Purpose : uint8_t { Work, Release };

  explicit Session(Purpose purpose = Work);
  ~Session();

  /// False if there is nothing left to release.
  explicit operator bool() const { return isOpen; }
  Device *operator->() const { return &Device::get(); }

private:
  std::lock_guard<std::recursive_mutex> lock;
  bool isOpen;
};

} // namespace stow::cuda

#endif // STOW_RUNTIME_DEVICE_H
