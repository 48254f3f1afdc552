//===- Loader.cpp - Runs a compiled model in Python's process -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// With this, running a model needs no linker on the machine.

#include "llvm/ADT/StringSwitch.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#include "llvm/Object/ObjectFile.h"

#include <csetjmp>
#include <dlfcn.h>
#include <set>

using namespace llvm;

namespace {
/// The call that runs, or ran last, on a thread.
struct Call {
  std::jmp_buf start;
  std::string message;
  /// What the model has allocated, and not freed.
  std::set<void *> allocations;
};
} // namespace

static thread_local Call call;

static void *allocate(size_t bytes) {
  void *memory = malloc(std::max<size_t>(bytes, 1));
  if (!memory) {
    call.message = "cannot allocate " + std::to_string(bytes) + " bytes";
    std::longjmp(call.start, 1);
  }
  call.allocations.insert(memory);
  return memory;
}

static void deallocate(void *memory) {
  call.allocations.erase(memory);
  free(memory);
}

// A failed `cf.assert` calls `puts` and `abort`, which would end Python.
static void noteMessage(const char *text) { call.message = text; }
static void stop() { std::longjmp(call.start, 1); }

static void *findSymbol(StringRef name) {
  return StringSwitch<void *>(name)
      .Case("malloc", reinterpret_cast<void *>(allocate))
      .Case("free", reinterpret_cast<void *>(deallocate))
      .Case("puts", reinterpret_cast<void *>(noteMessage))
      .Case("abort", reinterpret_cast<void *>(stop))
      .Default(dlsym(RTLD_DEFAULT, name.str().c_str()));
}

struct StowProgram {
  explicit StowProgram(std::unique_ptr<orc::ExecutorProcessControl> process)
      : session(std::move(process)), linker(session) {}
  ~StowProgram() { consumeError(session.endSession()); }

  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
  void (*entry)(void **) = nullptr;
};

static Expected<std::unique_ptr<StowProgram>> load(StringRef path) {
  auto file = object::ObjectFile::createObjectFile(path);
  if (!file)
    return file.takeError();
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process)
    return process.takeError();
  auto program = std::make_unique<StowProgram>(std::move(*process));

  orc::SymbolMap imports;
  for (const object::SymbolRef &symbol : file->getBinary()->symbols()) {
    StringRef name = cantFail(symbol.getName());
    if (!(cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined) ||
        name == "_GLOBAL_OFFSET_TABLE_")
      continue;
    void *address = findSymbol(name);
    if (!address)
      return createStringError("the model needs '" + name +
                               "', which this process does not define");
    imports[program->session.intern(name)] =
        orc::ExecutorSymbolDef::fromPtr(address, JITSymbolFlags::Exported);
  }
  orc::JITDylib &library = program->session.createBareJITDylib("model");
  if (Error error = library.define(orc::absoluteSymbols(std::move(imports))))
    return error;
  if (Error error = program->linker.add(library, file->takeBinary().second))
    return error;
  auto entry = program->session.lookup({&library}, "stowCallEntry");
  if (!entry)
    return entry.takeError();
  program->entry = entry->toPtr<void (*)(void **)>();
  return program;
}

#pragma GCC visibility push(default)
extern "C" {

/// Why this thread's last `stowLoad` or `stowCall` failed.
const char *stowGetMessage() { return call.message.c_str(); }

/// Loads what `stow-compile --signature` wrote. Null on failure.
StowProgram *stowLoad(const char *path) {
  Expected<std::unique_ptr<StowProgram>> program = load(path);
  if (program)
    return program->release();
  call.message = toString(program.takeError());
  return nullptr;
}

void stowUnload(StowProgram *program) { delete program; }

/// If the model stops, all that it allocated is freed.
bool stowCall(StowProgram *program, void **pointers) {
  call.allocations.clear();
  if (setjmp(call.start)) {
    for_each(call.allocations, free);
    return false;
  }
  program->entry(pointers);
  return true;
}

/// Frees the buffer of a result, if this thread's last call allocated it.
void stowFreeResult(void *memory) {
  if (call.allocations.count(memory))
    deallocate(memory);
}

} // extern "C"
#pragma GCC visibility pop
