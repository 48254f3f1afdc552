//===- Driver.cpp - The CUDA driver, loaded at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

using namespace stow;
using namespace stow::cuda;

void cuda::fail(const char *format, ...) {
  std::fflush(stdout);
  std::va_list arguments;
  va_start(arguments, format);
  std::fputs("error: ", stderr);
  std::vfprintf(stderr, format, arguments);
  std::fputc('\n', stderr);
  va_end(arguments);
  // The program's destructors would call the driver again.
  std::_Exit(1);
}

void cuda::check(Result result, const char *call, const char *detail) {
  if (result == success)
    return;
  const char *name = nullptr;
  if (driver().getErrorName.attempt(result, &name) != success)
    name = "an unknown error";
  fail("%s failed with %s (%d)%s%s", call, name, result, *detail ? ": " : "",
       detail);
}

template <typename... Parameters>
static void resolve(void *library, Call<Parameters...> &call) {
  call.function =
      reinterpret_cast<decltype(call.function)>(dlsym(library, call.name));
  if (!call.function)
    fail("the CUDA driver lacks %s", call.name);
}

static Driver load() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    fail("cannot load the CUDA driver: %s", dlerror());
  Driver loaded;
#define STOW_RESOLVE(member, ...) resolve(library, loaded.member);
  STOW_CUDA_CALLS(STOW_RESOLVE)
#undef STOW_RESOLVE
  return loaded;
}

const Driver &cuda::driver() {
  static const Driver loaded = load();
  return loaded;
}
