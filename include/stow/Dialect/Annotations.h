//===- Annotations.h - The stow.* attributes on other ops -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_ANNOTATIONS_H
#define STOW_DIALECT_ANNOTATIONS_H

#include "llvm/ADT/StringRef.h"

/// docs/annotations.md gives the place, type and meaning of each.
namespace stow::annotation {

// On a module.
inline constexpr llvm::StringLiteral target = "stow.target";

// On a function.
inline constexpr llvm::StringLiteral anyOrder = "stow.any_order";
inline constexpr llvm::StringLiteral streamGroups = "stow.stream_groups";
inline constexpr llvm::StringLiteral arenaSize = "stow.arena_size";
inline constexpr llvm::StringLiteral arenaAlignment = "stow.arena_alignment";
inline constexpr llvm::StringLiteral timeBound = "stow.time_bound";
inline constexpr llvm::StringLiteral readsMarked = "stow.reads_marked";

// On a function's argument or result.
inline constexpr llvm::StringLiteral alias = "stow.alias";
inline constexpr llvm::StringLiteral arena = "stow.arena";
inline constexpr llvm::StringLiteral donate = "stow.donate";
inline constexpr llvm::StringLiteral owned = "stow.owned";
inline constexpr llvm::StringLiteral passedBound = "stow.passed_bound";

// On an allocation. `bound` also stands on an argument, and `pool` on an
// argument, a result or a constant.
inline constexpr llvm::StringLiteral bound = "stow.bound";
inline constexpr llvm::StringLiteral contiguous = "stow.contiguous";
inline constexpr llvm::StringLiteral external = "stow.external";
inline constexpr llvm::StringLiteral lifelong = "stow.lifelong";
inline constexpr llvm::StringLiteral offset = "stow.offset";
inline constexpr llvm::StringLiteral overlap = "stow.overlap";
inline constexpr llvm::StringLiteral pool = "stow.pool";
inline constexpr llvm::StringLiteral unionOf = "stow.union";

// On any op inside a function.
inline constexpr llvm::StringLiteral cost = "stow.cost";
inline constexpr llvm::StringLiteral detached = "stow.detached";
inline constexpr llvm::StringLiteral keep = "stow.keep";
inline constexpr llvm::StringLiteral partition = "stow.partition";
inline constexpr llvm::StringLiteral lossy = "stow.lossy";
inline constexpr llvm::StringLiteral recomputed = "stow.recomputed";
inline constexpr llvm::StringLiteral state = "stow.state";
inline constexpr llvm::StringLiteral stream = "stow.stream";
inline constexpr llvm::StringLiteral taken = "stow.taken";
inline constexpr llvm::StringLiteral undefined = "stow.undefined";

/// The name of the pool that only swaps touch.
inline constexpr llvm::StringLiteral hostPool = "host";

} // namespace stow::annotation

#endif // STOW_DIALECT_ANNOTATIONS_H
