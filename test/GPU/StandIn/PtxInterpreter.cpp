//===- PtxInterpreter.cpp - Runs a kernel's threads -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Ptx.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>

using namespace stand_in;

/// Holds any integer of a register, signed or not.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// What the driver gives a thread without taking more of the device's memory.
static constexpr size_t stackBytes = 1024;

[[noreturn]] static void rejectUnknown(const Instruction &instruction) {
  reject("cannot run " + instruction.text);
}

/// A register's upper bits are arbitrary, so each read goes through this.
static Wide toInteger(uint64_t bits, Type type) {
  unsigned spare = 64 - type.bits;
  if (type.isSigned)
    return static_cast<int64_t>(bits << spare) >> spare;
  return bits << spare >> spare;
}

template <typename Real>
static Real toReal(uint64_t bits) {
  Real real;
  std::memcpy(&real, &bits, sizeof(real));
  return real;
}

template <typename Real>
static uint64_t toBits(Real real) {
  uint64_t bits = 0;
  std::memcpy(&bits, &real, sizeof(real));
  return bits;
}

template <typename Number>
static bool compare(const Instruction &instruction, Number a, Number b) {
  if (a == b)
    return instruction.has(Modifier::Equal);
  if (a < b)
    return instruction.has(Modifier::Less);
  return instruction.has(a > b ? Modifier::Greater : Modifier::Unordered);
}

template <typename Real>
static Real computeReal(const Instruction &instruction, Real a, Real b,
                        Real c) {
  // clang-format off
  switch (instruction.opcode) {
  case Opcode::Abs: return std::fabs(a);
  case Opcode::Add: return a + b;
  case Opcode::Copysign: return std::copysign(b, a);
  case Opcode::Div: return a / b;
  case Opcode::Ex2: return std::exp2(a);
  case Opcode::Fma: return std::fma(a, b, c);
  case Opcode::Lg2: return std::log2(a);
  case Opcode::Max: return std::fmax(a, b);
  case Opcode::Min: return std::fmin(a, b);
  case Opcode::Mul: return a * b;
  case Opcode::Neg: return -a;
  case Opcode::Rcp: return 1 / a;
  case Opcode::Rsqrt: return 1 / std::sqrt(a);
  case Opcode::Sqrt: return std::sqrt(a);
  case Opcode::Sub: return a - b;
  default: rejectUnknown(instruction);
  }
  // clang-format on
}

template <typename Real>
static uint64_t finish(const Instruction &instruction, Real result) {
  return toBits<Real>(instruction.has(Modifier::Sat)
                          ? std::fmin(std::fmax(result, 0), 1)
                          : result);
}

template <typename Real>
static uint64_t computeReal(const Instruction &instruction,
                            const uint64_t (&in)[3]) {
  Real a = toReal<Real>(in[0]), b = toReal<Real>(in[1]);
  if (instruction.opcode == Opcode::Setp)
    return compare(instruction, a, b);
  if (instruction.has(Modifier::NaN) && std::isunordered(a, b))
    return toBits<Real>(NAN);
  Real result = computeReal(instruction, a, b, toReal<Real>(in[2]));
  // A GPU may give the exact value or miss it. Always missing shows in tests.
  if (instruction.has(Modifier::Approximate) && std::isnormal(result))
    result = std::nextafter(result, Real(0));
  return finish(instruction, result);
}

static uint64_t permuteBytes(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    auto byte = static_cast<int8_t>(bytes >> 8 * (selectors & 7));
    result |= uint64_t(uint8_t(selectors & 8 ? byte >> 7 : byte)) << 8 * i;
  }
  return result;
}

static uint64_t computeInteger(const Instruction &instruction,
                               const uint64_t (&in)[3]) {
  Type type = instruction.type;
  Wide a = toInteger(in[0], type), b = toInteger(in[1], type);
  auto product = [&] {
    return UnsignedWide(a) * UnsignedWide(b) >>
           (instruction.has(Modifier::Hi) ? type.bits : 0);
  };
  auto shift = [&] { return std::min<uint32_t>(in[1], type.bits); };
  auto pair = [&] { return uint64_t(b) << 32 | uint64_t(a); };
  // clang-format off
  switch (instruction.opcode) {
  case Opcode::Abs: return a < 0 ? -a : a;
  case Opcode::Add: return a + b;
  case Opcode::And: return a & b;
  case Opcode::Clz: return a ? __builtin_clzll(a) - 64 + type.bits : type.bits;
  case Opcode::Div: return b ? a / b : -1;
  case Opcode::Mad: return product() + in[2];
  case Opcode::Max: return std::max(a, b);
  case Opcode::Min: return std::min(a, b);
  case Opcode::Mul: return product();
  case Opcode::Neg: return -a;
  case Opcode::Not: return ~a;
  case Opcode::Or: return a | b;
  case Opcode::Prmt: return permuteBytes(pair(), in[2]);
  case Opcode::Rem: return b ? a % b : -1;
  case Opcode::Setp: return compare(instruction, a, b);
  case Opcode::Shl: return UnsignedWide(a) << shift();
  case Opcode::Shr: return a >> shift();
  case Opcode::Sub: return a - b;
  case Opcode::Xor: return a ^ b;
  // clang-format on
  case Opcode::Bfe: {
    Type field{type.isSigned, false,
               std::min<unsigned>(uint8_t(in[2]), type.bits)};
    return field.bits ? toInteger(a >> shift(), field) : 0;
  }
  case Opcode::Shf: {
    uint32_t by = instruction.has(Modifier::Wrap)
                      ? in[2] % 32
                      : std::min<uint32_t>(in[2], 32);
    return instruction.has(Modifier::Left) ? pair() << by >> 32 : pair() >> by;
  }
  default:
    rejectUnknown(instruction);
  }
}

static uint64_t convert(const Instruction &instruction, uint64_t bits) {
  Type from = instruction.sourceType, to = instruction.type;
  if (!from.isFloat && !to.isFloat && !instruction.has(Modifier::Sat))
    return toInteger(toInteger(bits, from), to);

  // This holds each source exactly, so the result is rounded once.
  long double value = toInteger(bits, from);
  if (from.isFloat)
    value = from.bits == 32 ? toReal<float>(bits) : toReal<double>(bits);
  if (instruction.has(Modifier::ToInteger))
    value = std::nearbyint(value);
  if (to.isFloat)
    return to.bits == 32 ? finish<float>(instruction, value)
                         : finish<double>(instruction, value);
  long double end = std::ldexp(1.0L, to.bits - to.isSigned);
  if (std::isnan(value))
    return 0;
  return static_cast<Wide>(std::clamp(value, to.isSigned ? -end : 0, end - 1));
}

static int getRounding(const Instruction &instruction) {
  if (instruction.has(Modifier::ToZero))
    return FE_TOWARDZERO;
  if (instruction.has(Modifier::Down))
    return FE_DOWNWARD;
  return instruction.has(Modifier::Up) ? FE_UPWARD : FE_TONEAREST;
}

namespace {
struct Thread {
  uint64_t run();
  void transfer(const Instruction &instruction);
  void move(const Instruction &instruction);
  void compute(const Instruction &instruction);

  const Kernel &kernel;
  Memory &memory;
  Actor actor;
  std::vector<uint64_t> registers;
  std::vector<char> parameters, locals = std::vector<char>(stackBytes);
};
} // namespace

void Thread::transfer(const Instruction &instruction) {
  bool isLoad = instruction.opcode == Opcode::Ld;
  size_t count = instruction.operands.size() - 1;
  size_t each = instruction.type.bits / 8, bytes = count * each;
  uint64_t address =
      registers[instruction.operands.back()] + instruction.offset;
  if (address & (bytes - 1))
    reject(kernel.name + " has a misaligned " + instruction.text);

  char *place = nullptr;
  if (instruction.has(Modifier::Param) || instruction.has(Modifier::Local)) {
    auto &space = instruction.has(Modifier::Param) ? parameters : locals;
    if (address >= space.size())
      reject(kernel.name + " has a stray " + instruction.text);
    place = space.data() + address;
  } else {
    place = memory.access(Space::Device, address, bytes,
                          isLoad ? Access::Read : Access::Write, actor);
  }
  for (size_t i = 0; i < count; ++i, place += each) {
    uint64_t &value = registers[instruction.operands[i]];
    if (isLoad) {
      std::memcpy(&value, place, each);
      value = toInteger(value, instruction.type);
    } else {
      std::memcpy(place, &value, each);
    }
  }
}

void Thread::move(const Instruction &instruction) {
  const std::vector<uint32_t> &operands = instruction.operands;
  size_t count = operands.size() - 1;
  Type part{false, false, static_cast<unsigned>(instruction.type.bits / count)};
  uint64_t whole = instruction.splits ? registers[operands.back()] : 0;
  for (size_t i = 0; i < count; ++i) {
    if (instruction.splits)
      registers[operands[i]] = whole >> i * part.bits;
    else
      whole |= toInteger(registers[operands[i + 1]], part) << i * part.bits;
  }
  if (!instruction.splits)
    registers[operands.front()] = whole;
}

void Thread::compute(const Instruction &instruction) {
  uint64_t in[3] = {};
  for (size_t i = 1; i < instruction.operands.size() && i <= 3; ++i)
    in[i - 1] = registers[instruction.operands[i]];
  uint64_t &result = registers[instruction.operands.front()];

  int rounding = getRounding(instruction);
  if (rounding != FE_TONEAREST)
    std::fesetround(rounding);
  if (instruction.opcode == Opcode::Selp)
    result = in[2] & 1 ? in[0] : in[1];
  else if (instruction.opcode == Opcode::Cvt)
    result = convert(instruction, in[0]);
  else if (!instruction.type.isFloat)
    result = computeInteger(instruction, in);
  else if (instruction.type.bits == 32)
    result = computeReal<float>(instruction, in);
  else
    result = computeReal<double>(instruction, in);
  if (rounding != FE_TONEAREST)
    std::fesetround(FE_TONEAREST);
}

uint64_t Thread::run() {
  uint64_t count = 0;
  for (size_t next = 0; next < kernel.instructions.size(); ++count) {
    const Instruction &instruction = kernel.instructions[next++];
    if (instruction.guard &&
        (registers[*instruction.guard] & 1) != instruction.guardValue)
      continue;
    switch (instruction.opcode) {
    case Opcode::Unknown:
      rejectUnknown(instruction);
    case Opcode::Ret:
      return count;
    case Opcode::Bra:
      next = registers[instruction.operands.front()];
      break;
    case Opcode::Ld:
    case Opcode::St:
      transfer(instruction);
      break;
    case Opcode::Mov:
    case Opcode::Cvta:
      move(instruction);
      break;
    default:
      compute(instruction);
    }
  }
  return count;
}

uint64_t stand_in::runKernel(const Kernel &kernel, unsigned blocks,
                             unsigned threads, std::vector<char> parameters,
                             Memory &memory, Actor actor) {
  Thread thread{kernel, memory, actor, kernel.registers, std::move(parameters)};
  thread.registers[Kernel::BlockSize] = threads;
  uint64_t count = 0;
  // Backwards, so that what relies on the order of a loop gives other values.
  for (uint64_t id = uint64_t(blocks) * threads; id-- > 0;) {
    thread.registers[Kernel::ThreadId] = id % threads;
    thread.registers[Kernel::BlockId] = id / threads;
    thread.actor.thread = id;
    count += thread.run();
  }
  return count;
}
