//===- Driver.h - The CUDA driver, loaded at run time -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_RUNTIME_DRIVER_H
#define STOW_RUNTIME_DRIVER_H

#include <cstddef>
#include <cstdint>

/// The part of the driver API that we use. It is declared here, so that the
/// runtime builds without CUDA; a test compares it with cuda.h.
namespace stow::cuda {

using Result = int;
using Address = uint64_t;
using Context = struct OpaqueContext *;
using Event = struct OpaqueEvent *;
using Function = struct OpaqueFunction *;
using Module = struct OpaqueModule *;
using Stream = struct OpaqueStream *;

inline constexpr Result success = 0;
inline constexpr unsigned streamBlocking = 0, eventDisableTiming = 2;
inline constexpr int jitErrorLog = 5, jitErrorLogSize = 6, jitOptimization = 7;
inline constexpr int pointerMemoryType = 2;
inline constexpr unsigned pinnedMemory = 1, deviceMemory = 2, anyMemory = 4;

/// CUDA_MEMCPY3D: `depth` planes of `height` rows of `width` bytes.
struct BoxCopy {
  struct End {
    size_t x = 0, y = 0, z = 0, detail = 0;
    unsigned memoryType = anyMemory;
    void *host = nullptr;
    Address address = 0;
    void *array = nullptr, *reserved = nullptr;
    /// The bytes from row to row, and the rows from plane to plane.
    size_t pitch = 0, rows = 0;
  };
  End source, target;
  size_t width = 0, height = 0, depth = 0;
};

/// CALL(member, symbol, parameter types...)
#define STOW_CUDA_CALLS(CALL)                                                  \
  CALL(init, cuInit, unsigned)                                                 \
  CALL(getErrorName, cuGetErrorName, Result, const char **)                    \
  CALL(getDevice, cuDeviceGet, int *, int)                                     \
  CALL(getDeviceName, cuDeviceGetName, char *, int, int)                       \
  CALL(retainContext, cuDevicePrimaryCtxRetain, Context *, int)                \
  CALL(pushContext, cuCtxPushCurrent_v2, Context)                              \
  CALL(popContext, cuCtxPopCurrent_v2, Context *)                              \
  CALL(loadModule, cuModuleLoadDataEx, Module *, const void *, unsigned,       \
       int *, void **)                                                         \
  CALL(unloadModule, cuModuleUnload, Module)                                   \
  CALL(getFunction, cuModuleGetFunction, Function *, Module, const char *)     \
  CALL(launch, cuLaunchKernel, Function, unsigned, unsigned, unsigned,         \
       unsigned, unsigned, unsigned, unsigned, Stream, void **, void **)       \
  CALL(allocate, cuMemAlloc_v2, Address *, size_t)                             \
  CALL(free, cuMemFree_v2, Address)                                            \
  CALL(getFreeBytes, cuMemGetInfo_v2, size_t *, size_t *)                      \
  CALL(pin, cuMemHostRegister_v2, void *, size_t, unsigned)                    \
  CALL(unpin, cuMemHostUnregister, void *)                                     \
  CALL(getAttributes, cuPointerGetAttributes, unsigned, int *, void **,        \
       Address)                                                                \
  CALL(copy, cuMemcpyAsync, Address, Address, size_t, Stream)                  \
  CALL(copyBox, cuMemcpy3DAsync_v2, const BoxCopy *, Stream)                   \
  CALL(createStream, cuStreamCreate, Stream *, unsigned)                       \
  CALL(waitForEvent, cuStreamWaitEvent, Stream, Event, unsigned)               \
  CALL(createEvent, cuEventCreate, Event *, unsigned)                          \
  CALL(destroyEvent, cuEventDestroy_v2, Event)                                 \
  CALL(recordEvent, cuEventRecord, Event, Stream)                              \
  CALL(synchronize, cuEventSynchronize, Event)                                 \
  CALL(getMilliseconds, cuEventElapsedTime, float *, Event, Event)

/// Prints a message as printf does, and ends the process with status 1. The
/// lowered code has no way to receive an error.
[[noreturn]] void fail(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

/// Fails, with the names of the call and of the error, unless it succeeded.
void check(Result result, const char *call, const char *detail = "");

template <typename... Parameters>
struct Call {
  void operator()(Parameters... arguments) const {
    check(function(arguments...), name);
  }

  /// For the caller that has more to do or say about a failure.
  [[nodiscard]] Result attempt(Parameters... arguments) const {
    return function(arguments...);
  }

  const char *name;
  Result (*function)(Parameters...) = nullptr;
};

struct Driver {
#define STOW_DECLARE(member, symbol, ...) Call<__VA_ARGS__> member{#symbol};
  STOW_CUDA_CALLS(STOW_DECLARE)
#undef STOW_DECLARE
};

/// Loads libcuda.so.1 on first use.
const Driver &driver();

} // namespace stow::cuda

#endif // STOW_RUNTIME_DRIVER_H
