//===- Program.cpp - Runs one version of the model ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <random>
#include <sstream>

using namespace stow;
using namespace stow::cuda;
using namespace stow::harness;

static constexpr size_t pageBytes = 4096;

/// The words of a memref's descriptor: two pointers and an offset, then the
/// sizes and the strides.
enum : uint8_t { Allocated, Aligned, Offset, Sizes };

Buffer::Buffer(size_t bytes, bool onHost) : onHost(onHost) {
  if (!onHost) {
    address = Device::get().allocate(bytes);
    return;
  }
  size_t pages = bytes / pageBytes + 1;
  address = std::aligned_alloc(pageBytes, pages * pageBytes);
  if (!address)
    fail("cannot allocate %zu bytes on the host", bytes);
  driver().pin(address, std::max<size_t>(bytes, 1), 0);
}

Buffer::~Buffer() {
  if (onHost) {
    driver().unpin(address);
    std::free(address);
  } else {
    Device::get().free(address);
  }
}

size_t Parameter::getBytes() const {
  size_t bytes = elementBytes;
  for (int64_t extent : shape)
    bytes *= extent;
  return bytes;
}

namespace {
struct FloatFormat {
  const char *name;
  unsigned exponentBits, fractionBits;
};
} // namespace

static const FloatFormat *findFormat(const Parameter &parameter) {
  static constexpr FloatFormat formats[] = {
      {"f16", 5, 10}, {"bf16", 8, 7}, {"f32", 8, 23}, {"f64", 11, 52}};
  for (const FloatFormat &format : formats)
    if (parameter.element == format.name)
      return &format;
  return nullptr;
}

/// Floats are positive, and near 1/sqrt(elements): deep models then stay
/// finite, and roots exist. Integers wider than a byte may be indices, so they
/// are 0 or 1.
static std::string makeInput(const Parameter &parameter, uint64_t seed) {
  std::string bytes(parameter.getBytes(), 0);
  const FloatFormat *format = findFormat(parameter);
  int halvings =
      std::log2(1.0 + bytes.size() / double(parameter.elementBytes)) / 2;
  uint64_t mask = parameter.element == "i8" ? 0xFF : 1;
  std::mt19937_64 random(seed);
  for (size_t at = 0; at < bytes.size(); at += parameter.elementBytes) {
    uint64_t bits = random() & mask;
    if (format) {
      int bias = (1 << (format->exponentBits - 1)) - 1;
      uint64_t exponent = std::max(bias - halvings - int(random() % 4), 1);
      bits = exponent << format->fractionBits |
             random() >> (64 - format->fractionBits);
    }
    std::memcpy(&bytes[at], &bits,
                std::min(parameter.elementBytes, sizeof(bits)));
  }
  return bytes;
}

static size_t countNotFinite(const Parameter &parameter,
                             const std::string &bytes) {
  const FloatFormat *format = findFormat(parameter);
  size_t count = 0;
  for (size_t at = 0; format && at < bytes.size();
       at += parameter.elementBytes) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], parameter.elementBytes);
    count += (~bits >> format->fractionBits) % (1 << format->exponentBits) == 0;
  }
  return count;
}

static void copyNow(void *target, const void *source, size_t bytes,
                    bool onHost) {
  if (onHost) {
    std::memcpy(target, source, bytes);
    return;
  }
  Sequence sequence;
  Device::get().copy(target, source, bytes, sequence);
  sequence.finish();
}

static std::string download(const Parameter &parameter, int64_t address) {
  std::string bytes(parameter.getBytes(), 0);
  copyNow(bytes.data(), reinterpret_cast<void *>(address), bytes.size(),
          parameter.onHost);
  return bytes;
}

static std::vector<int64_t> describe(const Parameter &parameter,
                                     const Buffer &buffer) {
  size_t rank = parameter.shape.size();
  std::vector<int64_t> words(Sizes + 2 * rank);
  words[Allocated] = words[Aligned] =
      reinterpret_cast<intptr_t>(buffer.getAddress());
  int64_t stride = 1;
  for (size_t axis = rank; axis-- > 0; stride *= parameter.shape[axis]) {
    words[Sizes + axis] = parameter.shape[axis];
    words[Sizes + rank + axis] = stride;
  }
  return words;
}

static int64_t getFreeBytes() {
  size_t free = 0, total = 0;
  driver().getFreeBytes(&free, &total);
  return static_cast<int64_t>(free);
}

Program::Program(void (*entry)(void **), const char *summary) : entry(entry) {
  std::istringstream words(summary);
  words >> budget >> predictedSeconds;
  Parameter next;
  std::string place;
  size_t rank = 0;
  while (words >> next.role >> place >> next.element >> next.elementBytes >>
         rank) {
    next.onHost = place == "host";
    next.shape.resize(rank);
    for (int64_t &extent : next.shape)
      words >> extent;
    (next.role == "result" ? results : arguments).push_back(next);
  }
}

size_t Program::getBytes(const char *role, bool onHost) const {
  size_t bytes = 0;
  for (const Parameter &argument : arguments)
    if (argument.role == role && argument.onHost == onHost)
      bytes += argument.getBytes();
  return bytes;
}

Outcome Program::run(Observer *observer) const {
  Device &device = Device::get();
  std::deque<Buffer> buffers;
  std::vector<std::vector<int64_t>> descriptors(arguments.size());
  auto allocateAll = [&](const char *role) {
    for (size_t i = 0; i < arguments.size(); ++i)
      if (const Parameter &argument = arguments[i]; argument.role == role)
        descriptors[i] =
            describe(argument, buffers.emplace_back(argument.getBytes(),
                                                    argument.onHost));
  };

  allocateAll("argument");
  for (size_t i = 0; i < buffers.size(); ++i) {
    std::string input = makeInput(arguments[i], i);
    copyNow(buffers[i].getAddress(), input.data(), input.size(),
            arguments[i].onHost);
  }
  size_t inputCount = buffers.size();
  size_t liveBefore = device.peakBytes = device.liveBytes;
  int64_t freeBefore = getFreeBytes();
  allocateAll("arena");

  size_t resultWords = 0;
  for (const Parameter &result : results)
    resultWords += Sizes + 2 * result.shape.size();
  std::vector<int64_t> returned(resultWords);
  std::vector<void *> addresses = {returned.data()};
  for (std::vector<int64_t> &descriptor : descriptors)
    addresses.push_back(descriptor.data());

  Outcome outcome;
  auto olderAllocations = device.sizes;
  Mark start(Compute, /*timed=*/true);
  device.observer = observer;
  entry(addresses.data());
  device.observer = nullptr;
  outcome.seconds = Mark(Compute, /*timed=*/true).getSecondsSince(start);
  outcome.peakBytes = device.peakBytes - liveBefore;
  outcome.driverBytes = freeBefore - getFreeBytes();

  const int64_t *words = returned.data();
  for (Parameter result : results) {
    result.shape.assign(words + Sizes, words + Sizes + result.shape.size());
    outcome.values.push_back(download(result, words[Aligned]));
    outcome.notFinite += countNotFinite(result, outcome.values.back());
    bool isArgument = std::any_of(
        descriptors.begin(), descriptors.end(), [&](const auto &descriptor) {
          return descriptor[Allocated] == words[Allocated];
        });
    if (result.onHost && !isArgument)
      std::free(reinterpret_cast<void *>(words[Allocated]));
    words += Sizes + 2 * result.shape.size();
  }
  outcome.resultCount = results.size();
  for (size_t i = 0; i < inputCount; ++i)
    outcome.values.push_back(download(arguments[i], descriptors[i][Aligned]));

  // A program on memrefs may return an argument, or one buffer twice.
  for (auto [pointer, bytes] : decltype(device.sizes)(device.sizes))
    if (!olderAllocations.count(pointer))
      device.free(pointer);
  return outcome;
}
