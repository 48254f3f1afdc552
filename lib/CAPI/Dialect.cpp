//===- Dialect.cpp - The stow dialect, from C -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow-c/Dialect.h"

#include "mlir/CAPI/Registration.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Dialect/StowDialect.h"
#include "stow/Registration.h"

using namespace mlir;
using namespace stow;

// MLIR_DEFINE_CAPI_DIALECT_REGISTRATION would register the dialect alone.
MlirDialectHandle mlirGetDialectHandle__stow__() {
  static MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        registerStowDialect(*unwrap(registry));
      },
      [](MlirContext context) {
        DialectRegistry registry;
        registerStowDialect(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(unwrap(context)->getOrLoadDialect<StowDialect>());
      },
      [] { return wrap(StowDialect::getDialectNamespace()); }};
  return {&hooks};
}

bool stowTypeIsAToken(MlirType type) { return isa<TokenType>(unwrap(type)); }

MlirType stowTokenTypeGet(MlirContext context) {
  return wrap(TokenType::get(unwrap(context)));
}
