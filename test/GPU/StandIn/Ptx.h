//===- Ptx.h - Reads and runs the PTX that LLVM writes ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TEST_GPU_STANDIN_PTX_H
#define STOW_TEST_GPU_STANDIN_PTX_H

#include "Memory.h"

#include <optional>
#include <string_view>

namespace stand_in {

// clang-format off
enum class Opcode : uint8_t {
  Unknown, Abs, Add, And, Bfe, Bra, Clz, Copysign, Cvt, Cvta, Div, Ex2, Fma, Ld,
  Lg2, Mad, Max, Min, Mov, Mul, Neg, Not, Or, Prmt, Rcp, Rem, Ret, Rsqrt, Selp,
  Setp, Shf, Shl, Shr, Sqrt, St, Sub, Xor,
};

/// Bit positions in Instruction::modifiers.
enum class Modifier : uint8_t {
  Hi, Wide, Sat, NaN, Left, Wrap, Param, Local, ToZero, Down, Up, ToInteger,
  Approximate,
  /// The outcomes for which a comparison holds.
  Less, Equal, Greater, Unordered,
};
// clang-format on

struct Type {
  bool isSigned = false, isFloat = false;
  unsigned bits = 0;
};

struct Instruction {
  bool has(Modifier modifier) const {
    return modifiers >> static_cast<unsigned>(modifier) & 1;
  }

  Opcode opcode = Opcode::Unknown;
  uint32_t modifiers = 0;
  /// They differ only in a conversion.
  Type type, sourceType;
  /// Registers. Those in braces stand side by side, and an address is last.
  std::vector<uint32_t> operands;
  /// Whether the first operand was in braces.
  bool splits = false;
  int64_t offset = 0;
  std::optional<uint32_t> guard;
  bool guardValue = true;
  std::string text;
};

/// Constants, labels and the addresses of parameters are registers too.
struct Kernel {
  /// The first registers: %tid.x, %ctaid.x and %ntid.x.
  enum : uint8_t { ThreadId, BlockId, BlockSize };
  static constexpr size_t parameterStride = 16;

  std::string name;
  std::vector<size_t> parameterBytes;
  std::vector<uint64_t> registers;
  std::vector<Instruction> instructions;
};

/// Nothing if `ptx` has no such entry. An instruction that we do not know is
/// rejected only if it runs.
std::optional<Kernel> parseKernel(std::string_view ptx, std::string_view name);

/// Runs the threads one by one, and returns how many instructions they ran.
uint64_t runKernel(const Kernel &kernel, unsigned blocks, unsigned threads,
                   std::vector<char> parameters, Memory &memory, Actor actor);

} // namespace stand_in

#endif // STOW_TEST_GPU_STANDIN_PTX_H
