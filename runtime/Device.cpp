//===- Device.cpp - One GPU with three streams ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

using namespace stow::cuda;

static Address getAddress(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

Mark::Mark(Lane lane, bool timed) {
  static uint64_t count = 0;
  serial = count++;
  driver().createEvent(&event, timed ? 0 : eventDisableTiming);
  driver().recordEvent(event, Device::get().getStream(lane));
}

Mark::~Mark() { driver().destroyEvent(event); }

double Mark::getSecondsSince(const Mark &start) const {
  driver().synchronize(start.event);
  driver().synchronize(event);
  float milliseconds = 0;
  driver().getMilliseconds(&milliseconds, start.event, event);
  return milliseconds / 1e3;
}

void Sequence::markLastOp() {
  if (unmarked)
    marks[*unmarked] = std::make_shared<Mark>(*unmarked);
  unmarked.reset();
}

Stream Sequence::continueOn(Lane lane) {
  if (unmarked != lane)
    markLastOp();
  Stream stream = Device::get().getStream(lane);
  for (size_t other = 0; other < laneCount; ++other)
    if (marks[other] && other != lane)
      driver().waitForEvent(stream, marks[other]->getEvent(), 0);
  marks = {};
  unmarked = lane;
  return stream;
}

void Sequence::join(Sequence &other) {
  other.markLastOp();
  for (size_t lane = 0; lane < laneCount; ++lane) {
    const std::shared_ptr<Mark> &mark = other.marks[lane];
    if (mark && (!marks[lane] || mark->isAfter(*marks[lane])))
      marks[lane] = mark;
  }
}

void Sequence::finish() {
  markLastOp();
  for (const std::shared_ptr<Mark> &mark : marks)
    if (mark)
      driver().synchronize(mark->getEvent());
  marks = {};
}

Device::Device() {
  driver().init(0);
  driver().getDevice(&device, 0);
  driver().retainContext(&context, device);
  driver().pushContext(context);
  // Blocking streams keep their order with the default stream, on which a
  // caller may still be writing our arguments. They still overlap each other.
  for (Stream &stream : streams)
    driver().createStream(&stream, streamBlocking);
  Context popped = nullptr;
  driver().popContext(&popped);
  std::atexit([] { get().isExiting = true; });
}

Device &Device::get() {
  // It is never destroyed, since destructors of lowered code still need it.
  static auto *device = new Device;
  return *device;
}

std::string Device::getName() const {
  char name[256] = {};
  driver().getDeviceName(name, sizeof(name) - 1, device);
  return name;
}

void *Device::allocate(size_t bytes) {
  // The driver refuses 0 bytes, and planned code tells buffers apart by
  // address.
  Address address = 0;
  if (Result result =
          driver().allocate.attempt(&address, std::max<size_t>(bytes, 1)))
    check(result, driver().allocate.name,
          (std::to_string(bytes) + " bytes").c_str());
  void *pointer = reinterpret_cast<void *>(static_cast<uintptr_t>(address));
  sizes[pointer] = bytes;
  liveBytes += bytes;
  peakBytes = std::max(peakBytes, liveBytes);
  return pointer;
}

void Device::free(void *pointer) {
  driver().free(getAddress(pointer));
  if (auto entry = sizes.extract(pointer))
    liveBytes -= entry.mapped();
}

/// Zero for pageable memory, which the driver does not know.
static unsigned getMemoryType(const void *pointer) {
  unsigned type = 0;
  int attribute = pointerMemoryType;
  void *value = &type;
  driver().getAttributes(1, &attribute, &value, getAddress(pointer));
  return type;
}

static Lane getLane(const void *target, const void *source) {
  unsigned to = getMemoryType(target), from = getMemoryType(source);
  if (from == deviceMemory && to == pinnedMemory)
    return ToHost;
  return from == pinnedMemory && to == deviceMemory ? FromHost : Compute;
}

void Device::copy(void *target, const void *source, size_t bytes,
                  Sequence &sequence) {
  if (bytes == 0 || target == source)
    return;
  issue(getLane(target, source), sequence, [&](Stream stream) {
    driver().copy(getAddress(target), getAddress(source), bytes, stream);
  });
}

void Device::copy(char *target, const char *source, int64_t width, Repeat rows,
                  Repeat planes, Sequence &sequence) {
  if (width <= 0 || rows.count <= 0 || planes.count <= 0)
    return;
  if (rows.count == 1)
    rows = std::exchange(planes, {1, 0, 0});
  if (rows.count == 1)
    return copy(target, source, size_t(width), sequence);

  // The driver takes only rows that go upwards, and planes of whole rows.
  auto fits = [&](int64_t pitch, int64_t planeStep) {
    return width <= pitch && pitch <= INT32_MAX &&
           (planes.count == 1 ||
            (planeStep % pitch == 0 && planeStep / pitch >= rows.count));
  };
  if (!fits(rows.targetStep, planes.targetStep) ||
      !fits(rows.sourceStep, planes.sourceStep)) {
    Repeat outer = std::exchange(planes.count == 1 ? rows : planes, {1, 0, 0});
    for (int64_t index = 0; index < outer.count; ++index)
      copy(target + index * outer.targetStep, source + index * outer.sourceStep,
           width, rows, planes, sequence);
    return;
  }

  auto describe = [&](const void *start, int64_t pitch, int64_t planeStep) {
    BoxCopy::End end;
    end.address = getAddress(start);
    end.pitch = pitch;
    end.rows = planes.count == 1 ? rows.count : planeStep / pitch;
    return end;
  };
  BoxCopy box{describe(source, rows.sourceStep, planes.sourceStep),
              describe(target, rows.targetStep, planes.targetStep),
              size_t(width), size_t(rows.count), size_t(planes.count)};
  issue(getLane(target, source), sequence,
        [&](Stream stream) { driver().copyBox(&box, stream); });
}

Session::Session(Purpose purpose)
    : lock(Device::get().mutex),
      isOpen(purpose == Work || !Device::get().isExiting) {
  if (isOpen)
    driver().pushContext(Device::get().context);
}

Session::~Session() {
  Context popped = nullptr;
  if (isOpen)
    driver().popContext(&popped);
}
