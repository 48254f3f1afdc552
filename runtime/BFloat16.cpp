//===- BFloat16.cpp - What LLVM calls to narrow to bf16 on the host -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// libgcc has these only from GCC 13 on.

#include <cmath>
#include <cstdint>
#include <cstring>

template <typename To, typename From>
static To bitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

// NOLINTBEGIN(readability-identifier-naming): the names are LLVM's.
#pragma GCC visibility push(default)
extern "C" {

/// A bf16 is returned in the low half of the register that returns a float.
__attribute__((weak)) float __truncsfbf2(float value) {
  constexpr uint32_t quietBit = 0x400000, belowHalf = 0x7FFF;
  auto bits = bitCast<uint32_t>(value);
  bits =
      std::isnan(value) ? bits | quietBit : bits + belowHalf + (bits >> 16 & 1);
  return bitCast<float>(bits >> 16);
}

__attribute__((weak)) float __truncdfbf2(double value) {
  // Of the two floats next to the value, the odd one is never a tie in bf16, so
  // rounding it again gives what rounding once would.
  auto nearest = static_cast<float>(value);
  auto bits = bitCast<uint32_t>(nearest);
  if (std::isfinite(nearest) && nearest != value && bits % 2 == 0)
    bits += std::fabs(nearest) < std::fabs(value) ? 1 : -1;
  return __truncsfbf2(bitCast<float>(bits));
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
