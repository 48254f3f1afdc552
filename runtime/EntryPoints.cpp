//===- EntryPoints.cpp - What upstream's gpu lowering calls ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <climits>
#include <iterator>

using namespace stow::cuda;

namespace {
/// A ranked memref. Its sizes follow, and then its strides.
struct Descriptor {
  char *allocated;
  char *aligned;
  int64_t offset;
};

struct Range {
  char *begin;
  size_t bytes;
};
} // namespace

static Range getRange(int64_t rank, Descriptor *memref, int64_t elementBytes) {
  const auto *sizes = reinterpret_cast<const int64_t *>(memref + 1);
  const int64_t *strides = sizes + rank;
  int64_t span = 1;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (sizes[axis] == 0)
      return {nullptr, 0};
    span += (sizes[axis] - 1) * strides[axis];
  }
  return {memref->aligned + memref->offset * elementBytes,
          static_cast<size_t>(span * elementBytes)};
}

static void *asOption(uintptr_t value) {
  return reinterpret_cast<void *>(value);
}

#pragma GCC visibility push(default)
extern "C" {

Module mgpuModuleLoadJIT(const void *image, int32_t optimization) {
  Session session;
  char log[4096] = {};
  int options[] = {jitErrorLog, jitErrorLogSize, jitOptimization};
  void *values[] = {log, asOption(sizeof(log) - 1), asOption(optimization)};
  Module module = nullptr;
  check(driver().loadModule.attempt(&module, image, std::size(options), options,
                                    values),
        driver().loadModule.name, log);
  return module;
}

Module mgpuModuleLoad(const void *image, size_t /*bytes*/) {
  Session session;
  Module module = nullptr;
  driver().loadModule(&module, image, 0, nullptr, nullptr);
  return module;
}

void mgpuModuleUnload(Module module) {
  if (Session session{Session::Release})
    driver().unloadModule(module);
}

Function mgpuModuleGetFunction(Module module, const char *name) {
  Session session;
  Function function = nullptr;
  driver().getFunction(&function, module, name);
  return function;
}

void mgpuLaunchKernel(Function function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, Sequence *sequence,
                      void **parameters, void **extra, size_t /*count*/) {
  for (intptr_t extent : {gridX, gridY, gridZ, blockX, blockY, blockZ}) {
    // The driver refuses the empty grid of an op on an empty buffer.
    if (extent == 0)
      return;
    if (extent < 0 || extent > INT_MAX)
      fail("a kernel cannot have an extent of %td", extent);
  }
  Session session;
  session->issue(Compute, *sequence, [&](Stream stream) {
    driver().launch(function, gridX, gridY, gridZ, blockX, blockY, blockZ,
                    sharedBytes, stream, parameters, extra);
  });
}

Sequence *mgpuStreamCreate() { return new Sequence; }

void mgpuStreamDestroy(Sequence *stream) {
  if (Session session{Session::Release})
    delete stream;
}

void mgpuStreamSynchronize(Sequence *stream) {
  if (Session session{Session::Release})
    stream->finish();
}

void mgpuStreamWaitEvent(Sequence *stream, Sequence *event) {
  Session session;
  stream->join(*event);
}

Sequence *mgpuEventCreate() { return new Sequence; }

void mgpuEventDestroy(Sequence *event) { mgpuStreamDestroy(event); }

void mgpuEventSynchronize(Sequence *event) { mgpuStreamSynchronize(event); }

void mgpuEventRecord(Sequence *event, Sequence *stream) {
  Session session;
  *event = Sequence();
  event->join(*stream);
}

void *mgpuMemAlloc(uint64_t bytes, Sequence * /*stream*/, bool isHostShared) {
  if (isHostShared)
    fail("this runtime has no managed memory for 'gpu.alloc host_shared'");
  return Session()->allocate(bytes);
}

void mgpuMemFree(void *pointer, Sequence *stream) {
  if (Session session{Session::Release}) {
    // The driver does not promise to wait for the work that uses the memory.
    if (stream)
      stream->finish();
    session->free(pointer);
  }
}

void mgpuMemcpy(void *target, const void *source, size_t bytes,
                Sequence *stream) {
  Session()->copy(target, source, bytes, *stream);
}

/// Stowage's own addition to upstream's entry points. Steps are in bytes.
void stowGpuCopyStrided(char *target, const char *source, int64_t width,
                        int64_t rows, int64_t targetRowStep,
                        int64_t sourceRowStep, int64_t planes,
                        int64_t targetPlaneStep, int64_t sourcePlaneStep,
                        Sequence *stream) {
  Session()->copy(target, source, width, {rows, targetRowStep, sourceRowStep},
                  {planes, targetPlaneStep, sourcePlaneStep}, *stream);
}

void mgpuMemHostRegisterMemRef(int64_t rank, void *memref,
                               int64_t elementBytes) {
  Range range = getRange(rank, static_cast<Descriptor *>(memref), elementBytes);
  Session session;
  if (range.bytes)
    driver().pin(range.begin, range.bytes, 0);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, void *memref,
                                 int64_t elementBytes) {
  Range range = getRange(rank, static_cast<Descriptor *>(memref), elementBytes);
  if (Session session{Session::Release}; session && range.bytes)
    driver().unpin(range.begin);
}

} // extern "C"
#pragma GCC visibility pop
