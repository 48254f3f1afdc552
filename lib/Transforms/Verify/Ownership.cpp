//===- Ownership.cpp - Who holds which bytes at one point -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Verify/Ownership.h"

using namespace mlir;
using namespace stow;

Ownership::Address Ownership::getAddress(unsigned index) const {
  const Extent &extent = (*extents)[index];
  return {extent.space, llvm::bit_width(uint64_t(extent.end - extent.begin)),
          extent.begin};
}

bool Ownership::join(const Ownership &other) {
  bool grew = false;
  for (const Claim &claim : other.byValue)
    grew |= add(claim);
  for (const auto &eviction : other.evictions)
    grew |= evictions.insert(eviction).second;
  return grew;
}

bool Ownership::add(const Claim &claim) {
  if (!byValue.insert(claim).second)
    return false;
  byAddress.emplace(getAddress(claim.extent), claim);
  return true;
}

void Ownership::remove(const Claim &claim) {
  byValue.erase(claim);
  byAddress.erase({getAddress(claim.extent), claim});
}

void Ownership::forget(unsigned value) {
  for (const Claim &claim : getClaims(value))
    remove(claim);
  evictions.erase(value);
}

void Ownership::evict(unsigned value, const Eviction &eviction) {
  evictions.try_emplace(value, eviction);
}

SmallVector<Claim> Ownership::getClaims(unsigned value) const {
  return {byValue.lower_bound({value}), byValue.lower_bound({value + 1})};
}

const Eviction *Ownership::getEviction(unsigned value) const {
  auto eviction = evictions.find(value);
  return eviction == evictions.end() ? nullptr : &eviction->second;
}

SmallVector<Claim> Ownership::getOverlapping(unsigned index) const {
  const Extent &extent = (*extents)[index];
  SmallVector<Claim> found;
  if (extent.begin == extent.end)
    return found;
  auto seek = [&](unsigned width, int64_t begin) {
    return byAddress.lower_bound({{extent.space, width, begin}, Claim()});
  };
  for (auto first = seek(1, INT64_MIN);
       first != byAddress.end() && std::get<0>(first->first) == extent.space;) {
    unsigned width = std::get<1>(first->first);
    int64_t reach = llvm::maxUIntN(width);
    for (const auto &[address, claim] : llvm::make_range(
             seek(width, extent.begin - reach), seek(width, extent.end)))
      if ((*extents)[claim.extent].end > extent.begin)
        found.push_back(claim);
    first = seek(width + 1, INT64_MIN);
  }
  return found;
}
