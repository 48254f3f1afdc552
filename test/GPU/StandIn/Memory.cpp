//===- Memory.cpp - Memory that notices every misuse ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include <cstdio>
#include <random>

using namespace stand_in;

static constexpr uint64_t deviceBase = 1ULL << 62, pageBytes = 4096;
static constexpr unsigned regionBits = 36;
static constexpr uint32_t manyThreads = UINT32_MAX;

void stand_in::reject(const std::string &message) {
  std::fflush(nullptr);
  std::fprintf(stderr, "stand-in: %s\n", message.c_str());
  std::_Exit(70);
}

Memory::Region::Region(uint64_t address, size_t bytes)
    : address(address), bytes(bytes),
      history(static_cast<History *>(std::calloc(bytes, sizeof(History)))) {}

uint64_t Memory::allocate(size_t bytes) {
  // The driver promises no better alignment than this.
  uint64_t address = deviceBase + (device.size() << regionBits) + 256;
  device.push_back(std::make_unique<Region>(address, bytes));
  // A result that depends on unwritten bytes then differs between runs.
  std::minstd_rand noise(device.size());
  for (size_t i = 0; i < bytes; ++i)
    device.back()->storage.push_back(static_cast<char>(noise() >> 8));
  liveBytes += bytes;
  ++liveAllocations;
  return address;
}

void Memory::free(uint64_t address) {
  Region *region = findOnDevice(address);
  if (!region || region->address != address)
    reject("what is freed is not a live allocation");
  liveBytes -= region->bytes;
  --liveAllocations;
  device[(address - deviceBase) >> regionBits].reset();
}

void Memory::pin(char *begin, size_t bytes) {
  auto address = reinterpret_cast<uint64_t>(begin);
  if (address >= deviceBase || bytes == 0)
    reject("what is pinned is not host memory");
  for (auto &[other, region] : pinned)
    if (other / pageBytes <= (address + bytes - 1) / pageBytes &&
        address / pageBytes <= (other + region.bytes - 1) / pageBytes)
      reject("a page is pinned twice");
  // The driver needs pages that can be written.
  *static_cast<volatile char *>(begin) = *begin;
  pinned.try_emplace(address, address, bytes);
}

void Memory::unpin(char *begin) {
  if (!pinned.erase(reinterpret_cast<uint64_t>(begin)))
    reject("what is unpinned is not the start of pinned memory");
}

Memory::Region *Memory::findOnDevice(uint64_t address) {
  uint64_t index = (address - deviceBase) >> regionBits;
  return index < device.size() ? device[index].get() : nullptr;
}

Memory::Region *Memory::findPinned(uint64_t address) {
  auto next = pinned.upper_bound(address);
  if (next == pinned.begin())
    return nullptr;
  Region &region = std::prev(next)->second;
  return address - region.address < region.bytes ? &region : nullptr;
}

Space Memory::getSpace(uint64_t address) {
  if (address >= deviceBase)
    return Space::Device;
  return findPinned(address) ? Space::Pinned : Space::Pageable;
}

uint32_t Memory::addOp(size_t stream, std::string name) {
  ops.push_back({stream, std::move(name)});
  return ops.size() - 1;
}

void Memory::note(History &history, Access kind, const Actor &actor) {
  auto follow = [&](uint32_t op, uint32_t thread) {
    if (op == actor.op && thread != actor.thread)
      reject("race between threads of " + ops[op].name);
    if (op > actor.clock[ops[op].stream])
      reject("race between " + ops[op].name + " and " + ops[actor.op].name);
  };
  follow(history.writer, history.writerThread);
  if (kind == Access::Write) {
    for (uint32_t reader : history.readers)
      follow(reader, history.readerThread);
    history.writer = actor.op;
    history.writerThread = actor.thread;
    return;
  }
  uint32_t &reader = history.readers[actor.stream];
  bool isShared = reader == actor.op && history.readerThread != actor.thread;
  history.readerThread = isShared ? manyThreads : actor.thread;
  reader = actor.op;
}

char *Memory::access(Space space, uint64_t address, size_t bytes, Access kind,
                     const Actor &actor) {
  if (space == Space::Pageable)
    return reinterpret_cast<char *>(address);
  bool onDevice = space == Space::Device;
  Region *region = onDevice ? findOnDevice(address) : findPinned(address);
  uint64_t offset = region ? address - region->address : 0;
  if (!region || offset > region->bytes || bytes > region->bytes - offset)
    reject(ops[actor.op].name + " is outside live " +
           (onDevice ? "device" : "pinned") + " memory");
  for (size_t i = 0; i < bytes; ++i)
    note(region->history[offset + i], kind, actor);
  return onDevice ? region->storage.data() + offset
                  : reinterpret_cast<char *>(address);
}
