//===- Overlap.cpp - Whether two values may name the same bytes -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// To compare origins is not enough: the halves of a double buffer may each be
// either slot, but never the same. So the search follows the pair back through
// the function, until both are one buffer or one of them is new.

#include "Verify/Checks.h"
#include "Verify/Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

bool verify::mayOverlap(const Function &function, Value a, Value b) {
  const Holders &holders = *function.holders;
  // Two values, and whether the bytes in question lie within those views.
  llvm::SmallSetVector<std::tuple<Value, Value, unsigned>, 4> pairs;
  pairs.insert({a, b, true});
  for (size_t next = 0; next < pairs.size(); ++next) {
    auto [first, second, isWithin] = pairs[next];
    if (!holders.getOrigins(first).intersects(holders.getOrigins(second)))
      continue;
    const Holder *older = &holders[*holders.find(first)];
    const Holder *younger = &holders[*holders.find(second)];
    if (older == younger) {
      if (!isWithin || !areApart(first, second, /*inOneTrip=*/next == 0))
        return true;
      continue;
    }
    if (function.graph.isOlder(younger->value, older->value)) {
      std::swap(first, second);
      std::swap(older, younger);
    }

    switch (younger->kind) {
    case Holder::Kind::Origin:
      // Anything but a global is new, or an argument.
      if (younger->value.getDefiningOp<memref::GetGlobalOp>())
        return true;
      break;
    case Holder::Kind::Derived:
      for (HolderId source : younger->sources)
        pairs.insert({first, holders[source].value, false});
      break;
    case Holder::Kind::Choice:
      isWithin = isWithin && staysInside(first) && staysInside(second);
      for (auto [x, y] :
           function.graph.stepBack(older->value, younger->value)) {
        // An edge may hand the older value on as well, and that of another
        // trip.
        bool keepsOlder = x == older->value &&
                          function.graph.isOlder(older->value, younger->value);
        pairs.insert({keepsOlder ? first : x, y, isWithin});
      }
      break;
    }
  }
  return false;
}
