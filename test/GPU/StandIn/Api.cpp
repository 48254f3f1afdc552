//===- Api.cpp - A libcuda.so.1 for machines without a GPU ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// STAND_IN_LOG names a file for the calls and a summary. STAND_IN_FAIL=n makes
// the n-th call fail.

#include "Driver.h"
#include "Ptx.h"
#include "Streams.h"

#include <cstdio>
#include <cstring>
#include <set>
#include <utility>

using namespace stand_in;
using namespace stow::cuda;

/// A made-up machine.
static constexpr double secondsPerInstruction = 1e-10, launchSeconds = 2e-6,
                        secondsPerByte = 1e-9, copySeconds = 5e-6;
static constexpr size_t totalBytes = size_t(1) << 30;

static constexpr Result invalidValue = 1, outOfMemory = 2, invalidPtx = 218,
                        notFound = 500, injected = 999;

struct stow::cuda::OpaqueContext {};

struct stow::cuda::OpaqueStream {
  size_t index;
};

struct stow::cuda::OpaqueEvent {
  bool isTimed;
  std::optional<Point> point;
};

struct stow::cuda::OpaqueFunction {
  Kernel kernel;
  Module module;
};

struct stow::cuda::OpaqueModule {
  std::string ptx;
  std::map<std::string, Function> functions;
};

namespace {
/// Handles are never reused, so a stale one is noticed.
template <typename Object>
class Handles {
public:
  Object *add(Object object) {
    all.push_back(std::move(object));
    live.insert(&all.back());
    return &all.back();
  }

  Object &operator[](Object *handle) {
    if (!live.count(handle))
      reject("a handle is not live");
    return *handle;
  }

  void remove(Object *handle) { live.erase(&(*this)[handle]); }
  size_t size() const { return live.size(); }

private:
  std::deque<Object> all;
  std::set<Object *> live;
};

struct State {
  Memory memory;
  Streams work{memory};
  OpaqueContext context;
  Handles<OpaqueStream> streams;
  Handles<OpaqueEvent> events;
  Handles<OpaqueModule> modules;
  Handles<OpaqueFunction> functions;
  bool isInitialized = false, isShutDown = false;
  long calls = 0;
  std::FILE *log = nullptr;
};
} // namespace

static State &state = *new State;
static thread_local int contextDepth = 0;

template <typename... Arguments>
static void log(const char *format, Arguments... arguments) {
  if (state.log)
    std::fprintf(state.log, format, arguments...);
}

/// Like the driver, this goes before the destructors of the program's globals.
static void shutDown() {
  state.isShutDown = true;
  if (state.work.countUnfinished() || state.events.size() || contextDepth)
    reject("work, events or a current context are left at exit");
  log("left: %zu allocations, %zu pinned\n", state.memory.liveAllocations,
      state.memory.getPinnedCount());
  log("swaps: %zu, beside a kernel: %zu\n", state.work.countSwaps(),
      state.work.countSwapsBesideKernels());
}

enum class Needs : uint8_t { Nothing, Driver, Context };

static Result enter(const char *name, Needs needs) {
  if (state.isShutDown)
    reject(std::string(name) + " is called after the driver has shut down");
  if (const char *path = std::getenv("STAND_IN_LOG"); path && !state.log)
    state.log = std::fopen(path, "w");
  log("%s\n", name);
  if ((needs >= Needs::Driver && !state.isInitialized) ||
      (needs == Needs::Context && contextDepth == 0))
    reject(std::string(name) + " is called without a driver or a context");
  const char *failing = std::getenv("STAND_IN_FAIL");
  return ++state.calls == (failing ? std::atol(failing) : 0) ? injected
                                                             : success;
}

#define ENTER(needs)                                                           \
  if (Result result = enter(__func__, Needs::needs))                           \
  return result

static const char *getName(Space space) {
  if (space == Space::Device)
    return "device";
  return space == Space::Pinned ? "pinned" : "pageable";
}

/// The null handle is the default stream.
static size_t getIndex(Stream stream) {
  if (stream)
    return state.streams[stream].index;
  static size_t defaultStream = state.work.add(Streams::Default);
  return defaultStream;
}

static const Point &getPoint(Event event) {
  if (!state.events[event].point)
    reject("an event is used before it is recorded");
  return *event->point;
}

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
extern "C" {

#define STOW_DECLARE(member, symbol, ...) Result symbol(__VA_ARGS__);
STOW_CUDA_CALLS(STOW_DECLARE)

Result cuInit(unsigned flags) {
  ENTER(Nothing);
  if (!std::exchange(state.isInitialized, true))
    std::atexit(shutDown);
  return flags ? invalidValue : success;
}

Result cuGetErrorName(Result result, const char **name) {
  *name = result == outOfMemory ? "CUDA_ERROR_OUT_OF_MEMORY" : "STAND_IN_ERROR";
  return success;
}

Result cuDeviceGet(int *device, int ordinal) {
  ENTER(Driver);
  *device = 0;
  return ordinal ? invalidValue : success;
}

Result cuDeviceGetName(char *name, int size, int) {
  ENTER(Driver);
  std::snprintf(name, size, "a stand-in, whose times are made up");
  return success;
}

Result cuDevicePrimaryCtxRetain(Context *context, int) {
  ENTER(Driver);
  *context = &state.context;
  return success;
}

Result cuCtxPushCurrent_v2(Context context) {
  ENTER(Driver);
  ++contextDepth;
  return context == &state.context ? success : invalidValue;
}

Result cuCtxPopCurrent_v2(Context *context) {
  ENTER(Context);
  --contextDepth;
  *context = &state.context;
  return success;
}

Result cuModuleLoadDataEx(Module *module, const void *image, unsigned count,
                          int *options, void **values) {
  ENTER(Context);
  const auto *ptx = static_cast<const char *>(image);
  if (std::strstr(ptx, ".target sm_") && !std::strstr(ptx, " __nv_")) {
    *module = state.modules.add({ptx, {}});
    return success;
  }
  for (unsigned i = 0; i < count; ++i)
    if (options[i] == jitErrorLog)
      std::strcpy(static_cast<char *>(values[i]), "unresolved extern function");
  return invalidPtx;
}

Result cuModuleUnload(Module module) {
  ENTER(Context);
  state.modules.remove(module);
  return success;
}

Result cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  ENTER(Context);
  Function &known = state.modules[module].functions[name];
  if (!known) {
    std::optional<Kernel> kernel = parseKernel(module->ptx, name);
    if (!kernel)
      return notFound;
    known = state.functions.add({std::move(*kernel), module});
  }
  *function = known;
  return success;
}

Result cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **values, void **extra) {
  ENTER(Context);
  if (gridX == 0 || blockX == 0 || blockX > 1024)
    return invalidValue;
  if (gridY * gridZ * blockY * blockZ != 1 || sharedBytes || extra)
    reject("the stand-in runs only plain, one-dimensional launches");
  const Kernel &kernel = state.functions[function].kernel;
  std::vector<char> parameters;
  for (size_t bytes : kernel.parameterBytes) {
    parameters.resize(parameters.size() + Kernel::parameterStride);
    std::memcpy(&*(parameters.end() - Kernel::parameterStride), *values++,
                bytes);
  }
  size_t index = getIndex(stream);
  log("  stream %zu: %s\n", index, kernel.name.c_str());
  state.work.issue(
      index, Streams::Kernel, kernel.name, [=](const Actor &actor) {
        // Its module must still be loaded.
        (void)state.modules[function->module];
        return launchSeconds + secondsPerInstruction *
                                   runKernel(function->kernel, gridX, blockX,
                                             parameters, state.memory, actor);
      });
  return success;
}

Result cuMemAlloc_v2(Address *address, size_t bytes) {
  ENTER(Context);
  log("  %zu bytes\n", bytes);
  if (bytes == 0)
    return invalidValue;
  if (bytes > totalBytes - state.memory.liveBytes)
    return outOfMemory;
  *address = state.memory.allocate(bytes);
  return success;
}

Result cuMemFree_v2(Address address) {
  ENTER(Context);
  state.memory.free(address);
  return success;
}

Result cuMemGetInfo_v2(size_t *free, size_t *total) {
  ENTER(Context);
  *total = totalBytes;
  *free = totalBytes - state.memory.liveBytes;
  return success;
}

Result cuMemHostRegister_v2(void *begin, size_t bytes, unsigned) {
  ENTER(Context);
  log("  %zu bytes\n", bytes);
  state.memory.pin(static_cast<char *>(begin), bytes);
  return success;
}

Result cuMemHostUnregister(void *begin) {
  ENTER(Context);
  state.memory.unpin(static_cast<char *>(begin));
  return success;
}

Result cuPointerGetAttributes(unsigned count, int *attributes, void **values,
                              Address address) {
  ENTER(Context);
  if (count != 1 || *attributes != pointerMemoryType)
    return invalidValue;
  Space space = state.memory.getSpace(address);
  unsigned type = space == Space::Pinned ? pinnedMemory : 0;
  *static_cast<unsigned *>(*values) =
      space == Space::Device ? deviceMemory : type;
  return success;
}

Result cuMemcpyAsync(Address target, Address source, size_t bytes,
                     Stream stream) {
  ENTER(Context);
  Space to = state.memory.getSpace(target);
  Space from = state.memory.getSpace(source);
  if (to != Space::Device && from != Space::Device)
    reject("a copy has no end on the device");
  if (target < source + bytes && source < target + bytes)
    reject("the ends of a copy overlap");
  std::string name = "a copy of " + std::to_string(bytes) + " bytes from " +
                     getName(from) + " to " + getName(to);
  size_t index = getIndex(stream);
  log("  stream %zu: %s\n", index, name.c_str());
  bool isSwap = to == Space::Pinned || from == Space::Pinned;
  state.work.issue(
      index, isSwap ? Streams::Swap : Streams::Other, name,
      [=](const Actor &actor) {
        Memory &memory = state.memory;
        char *in = memory.access(from, source, bytes, Access::Read, actor);
        std::memcpy(memory.access(to, target, bytes, Access::Write, actor), in,
                    bytes);
        return copySeconds + secondsPerByte * bytes;
      });
  return success;
}

Result cuMemcpy3DAsync_v2(const BoxCopy *description, Stream stream) {
  ENTER(Context);
  BoxCopy box = *description;
  Space to = state.memory.getSpace(box.target.address);
  Space from = state.memory.getSpace(box.source.address);
  if (to != Space::Device && from != Space::Device)
    reject("a copy has no end on the device");
  for (const BoxCopy::End &end : {box.source, box.target})
    if (end.pitch < box.width || end.rows < box.height)
      reject("the rows or planes of a copy overlap");
  std::string name = "a copy of " + std::to_string(box.depth) + " x " +
                     std::to_string(box.height) + " x " +
                     std::to_string(box.width) + " bytes from " +
                     getName(from) + " to " + getName(to);
  size_t index = getIndex(stream);
  log("  stream %zu: %s\n", index, name.c_str());
  bool isSwap = to == Space::Pinned || from == Space::Pinned;
  state.work.issue(
      index, isSwap ? Streams::Swap : Streams::Other, name,
      [=](const Actor &actor) {
        for (size_t row = 0; row < box.depth * box.height; ++row) {
          auto access = [&](Space space, const BoxCopy::End &end, Access kind) {
            Address start =
                end.address +
                (row / box.height * end.rows + row % box.height) * end.pitch;
            return state.memory.access(space, start, box.width, kind, actor);
          };
          char *in = access(from, box.source, Access::Read);
          std::memcpy(access(to, box.target, Access::Write), in, box.width);
        }
        return copySeconds +
               secondsPerByte * box.depth * box.height * box.width;
      });
  return success;
}

Result cuStreamCreate(Stream *stream, unsigned flags) {
  ENTER(Context);
  *stream = state.streams.add({state.work.add(
      flags == streamBlocking ? Streams::Blocking : Streams::NonBlocking)});
  return success;
}

Result cuStreamWaitEvent(Stream stream, Event event, unsigned) {
  ENTER(Context);
  log("  stream %zu: waits for stream %zu\n", getIndex(stream),
      getPoint(event).stream);
  state.work.waitFor(getIndex(stream), getPoint(event));
  return success;
}

Result cuEventCreate(Event *event, unsigned flags) {
  ENTER(Context);
  *event = state.events.add({!(flags & eventDisableTiming), std::nullopt});
  return success;
}

Result cuEventDestroy_v2(Event event) {
  ENTER(Context);
  state.events.remove(event);
  return success;
}

Result cuEventRecord(Event event, Stream stream) {
  ENTER(Context);
  state.events[event].point = state.work.record(getIndex(stream));
  return success;
}

Result cuEventSynchronize(Event event) {
  ENTER(Context);
  log("  host: waits for stream %zu\n", getPoint(event).stream);
  state.work.synchronize(getPoint(event));
  return success;
}

Result cuEventElapsedTime(float *milliseconds, Event start, Event end) {
  ENTER(Context);
  if (!state.events[start].isTimed || !state.events[end].isTimed)
    return invalidValue;
  *milliseconds = 1e3 * (state.work.getSeconds(getPoint(end)) -
                         state.work.getSeconds(getPoint(start)));
  return success;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
