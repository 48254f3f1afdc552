//===- CHeader.cpp - A planned module as a C header -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/CHeader.h"

#include "Allocation/IndexWidth.h"
#include "Dialect/Quantization.h"
#include "Dialect/ValueKinds.h"
#include "Report/BufferUses.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

static bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// Joins the runs of letters and digits with single underscores; C++ reserves
/// double ones.
static std::string toIdentifier(const Twine &text) {
  std::string words = text.str();
  std::replace_if(words.begin(), words.end(), std::not_fn(llvm::isAlnum), ' ');
  SmallVector<StringRef> parts;
  llvm::SplitString(words, parts);
  return llvm::join(parts, "_");
}

/// Without slashes and trigraphs, nothing can end a comment or start another.
static std::string toComment(const Twine &text) {
  std::string comment = "/* ";
  for (char c : text.str())
    if (!llvm::isPrint(c) || c == '/' || c == '\\' ||
        (c == '?' && comment.back() == '?'))
      comment += "%" + llvm::toHex(StringRef(&c, 1));
    else
      comment += c;
  return comment + " */\n";
}

/// Such as "float *name".
static std::string declare(StringRef type, StringRef name) {
  return (type + (type.ends_with("*") ? "" : " ") + name).str();
}

namespace {
/// Hands out each identifier once.
class Names {
public:
  std::string claim(const Twine &wanted) {
    std::string base = toIdentifier(wanted), name = base;
    for (int count = 2; !taken.insert(StringRef(name).upper()).second; ++count)
      name = base + "_" + std::to_string(count);
    return name;
  }

private:
  llvm::StringSet<> taken;
};

struct Parameter {
  std::string name;
  Type type;
  enum class Role : uint8_t { Input, Written, Result, Arena } role;
  StringAttr pool = {};
  Attribute quantization = {};
};

/// Prints one function's part of the header.
class FunctionPrinter {
public:
  FunctionPrinter(const ModulePlan &module, const FunctionPlan &plan,
                  std::string prefix, Names &names, raw_ostream &os)
      : module(module), plan(plan), function(plan.function),
        layout(DataLayout::closest(function)), prefix(std::move(prefix)),
        index(names.claim(this->prefix + "_index")), names(names), os(os) {}

  void print(bool isNameTaken, uint64_t staticBytes);

private:
  void define(const Twine &name, const Twine &value);
  void printArenas();
  void printQuantization(StringRef name, Attribute attr);
  SmallVector<Parameter> getParameters();
  std::string getScalarType(Type type);
  std::string getElementType(Type type);
  std::string findObstacle(bool isNameTaken);
  std::string printDescriptor(StringRef name, BaseMemRefType type,
                              StringAttr pool, bool withSize = true);
  std::string printResults();
  void printPrototypes();

  const ModulePlan &module;
  const FunctionPlan &plan;
  FunctionOpInterface function;
  DataLayout layout;
  /// The inline function's name, and that of the type of an index.
  std::string prefix, index;
  Names &names;
  raw_ostream &os;
};
} // namespace

void FunctionPrinter::define(const Twine &name, const Twine &value) {
  os << "#define " << StringRef(names.claim(prefix + "_" + name)).upper() << " "
     << value << "\n";
}

/// The first pool's arena is simply "arena".
static std::string getArenaName(const ModulePlan &module, unsigned pool) {
  return pool == 0 ? "arena" : module.pools[pool].name.str() + "_arena";
}

void FunctionPrinter::printArenas() {
  int64_t alignment = module.pools.front().alignment;
  for (const FramePlan &frame : plan.frames)
    alignment = std::max(alignment, frame.alignment);
  for (unsigned pool : llvm::seq<unsigned>(module.pools.size())) {
    const FramePlan *frame = plan.getScratch(pool);
    if (!frame && pool > 0)
      continue;
    define(getArenaName(module, pool) + "_size",
           Twine(frame ? frame->size : 0));
    define(getArenaName(module, pool) + "_alignment",
           Twine(pool == 0 ? alignment : frame->alignment));
  }
}

void FunctionPrinter::printQuantization(StringRef name, Attribute attr) {
  if (std::optional<Quantization> numbers = Quantization::read(attr)) {
    define(name + "_scale", llvm::formatv("{0:e16}", numbers->scale));
    define(name + "_zero_point", "(" + Twine(numbers->zeroPoint) + ")");
  }
}

SmallVector<Parameter> FunctionPrinter::getParameters() {
  using Role = Parameter::Role;
  SmallVector<Parameter> parameters;
  BufferUses uses(function);
  unsigned numResults = 0;
  for (BlockArgument argument : function.getArguments()) {
    unsigned number = argument.getArgNumber();
    auto pool = function.getArgAttrOfType<StringAttr>(number, annotation::pool);
    if (function.getArgAttr(number, "bufferize.result"))
      parameters.push_back({"out" + std::to_string(numResults++),
                            argument.getType(), Role::Result, pool});
    else
      parameters.push_back(
          {"arg" + std::to_string(number), argument.getType(),
           uses.isReadOnly(argument) && !isDonated(function, number)
               ? Role::Input
               : Role::Written,
           pool});
    parameters.back().quantization =
        function.getArgAttr(number, Quantization::attrName);
  }
  Names local;
  for (const FramePlan &frame : plan.frames)
    if (frame.kind == FramePlan::Kind::Argument)
      parameters.push_back(
          {local.claim(frame.pool == 0
                           ? "arena"
                           : "arena_" + module.pools[frame.pool].name.str()),
           module.getType(frame), Role::Arena,
           frame.pool == 0 ? StringAttr() : module.pools[frame.pool].name});
  return parameters;
}

/// Empty if C passes no value as LLVM passes one of this type.
std::string FunctionPrinter::getScalarType(Type type) {
  if (type.isIndex())
    return index;
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  if (isa<LLVM::LLVMPointerType>(type))
    return "void *";
  if (type.isInteger(1))
    return "uint8_t";
  if (type.isInteger() &&
      llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()))
    return llvm::formatv("{0}int{1}_t", type.isUnsignedInteger() ? "u" : "",
                         type.getIntOrFloatBitWidth());
  return "";
}

/// Numbers that C lacks, such as f16, are given as their bits.
std::string FunctionPrinter::getElementType(Type type) {
  if (std::string scalar = getScalarType(type);
      !scalar.empty() && !isa<LLVM::LLVMPointerType>(type))
    return scalar;
  if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 16)
    return type.getIntOrFloatBitWidth() <= 8 ? "uint8_t" : "uint16_t";
  return "void";
}

/// Why C cannot call the function, if so.
std::string FunctionPrinter::findObstacle(bool isNameTaken) {
  if (!isa<func::FuncOp>(*function))
    return "it is not a func.func";
  if (!llvm::all_of(function.getName(), isWordCharacter))
    return "its name holds more than letters, digits and underscores";
  if (isNameTaken)
    return "a function of another module has the same name";
  if (function->hasAttr("llvm.bareptr"))
    return "a function marked llvm.bareptr has no C interface";
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes())) {
    auto ranked = dyn_cast<MemRefType>(type);
    if (ranked ? !ranked.isStrided()
               : !isa<UnrankedMemRefType>(type) && getScalarType(type).empty())
      return llvm::formatv("C has no type for {0}", type);
  }
  return "";
}

static bool runsOnGpu(FunctionOpInterface function) {
  return function->getParentOp()->hasAttr(
      gpu::GPUDialect::getContainerModuleAttrName());
}

/// Returns the name of the structure.
std::string FunctionPrinter::printDescriptor(StringRef name,
                                             BaseMemRefType type,
                                             StringAttr pool, bool withSize) {
  std::string place = pool ? ", in pool \"" + pool.str() + "\"" : "";
  if (runsOnGpu(function))
    place += pool && pool == annotation::hostPool ? ", in host memory"
                                                  : ", in device memory";
  os << "\n"
     << toComment(llvm::formatv("{0}: {1}{2}", name, Type(type), place));
  if (auto bytes = withSize ? getByteSize(type, layout) : std::nullopt) {
    Type element = type.getElementType();
    // STOW_INDEX may make an index narrower than the data layout's.
    if (element.isIndex())
      define(name + "_size",
             llvm::formatv("({0} * sizeof({1}))",
                           *bytes / *getElementStride(element, layout), index));
    else
      define(name + "_size", Twine(*bytes));
  }
  os << "typedef struct {\n";
  if (!type.hasRank()) {
    os << "  " << index << " rank;\n  void *descriptor;\n";
  } else {
    os << "  " << getElementType(type.getElementType())
       << " *allocated, *aligned;\n  " << index << " offset";
    if (type.getRank() > 0)
      os << llvm::formatv(", sizes[{0}], strides[{0}]", type.getRank());
    os << ";\n";
  }
  std::string structure = names.claim(prefix + "_" + name);
  os << "} " << structure << ";\n";
  return structure;
}

/// Returns the name of the structure that holds them all.
std::string FunctionPrinter::printResults() {
  std::string members;
  for (auto [number, type] : llvm::enumerate(function.getResultTypes())) {
    std::string name = "result" + std::to_string(number);
    auto buffer = dyn_cast<BaseMemRefType>(type);
    auto pool =
        function.getResultAttrOfType<StringAttr>(number, annotation::pool);
    members += "  " +
               declare(buffer ? printDescriptor(name, buffer, pool)
                              : getScalarType(type),
                       name) +
               ";\n";
    printQuantization(name,
                      function.getResultAttr(number, Quantization::attrName));
  }
  std::string structure = names.claim(prefix + "_results");
  os << "\ntypedef struct {\n" << members << "} " << structure << ";\n";
  for (auto [argument, result] : getAliases(function)) {
    os << toComment(llvm::formatv(
        "result{0} is the buffer of arg{1}, updated in place. Do not free it.",
        result, argument));
    define("result" + Twine(result) + "_argument", Twine(argument));
  }
  return structure;
}

/// A descriptor's offset, sizes and strides, if the type fixes them all.
static std::optional<std::string> getFixedFields(BaseMemRefType type) {
  if (!type.hasStaticShape())
    return std::nullopt;
  auto [strides, offset] = cast<MemRefType>(type).getStridesAndOffset();
  if (ShapedType::isDynamic(offset) ||
      llvm::any_of(strides, ShapedType::isDynamic))
    return std::nullopt;
  if (strides.empty())
    return std::to_string(offset);
  return llvm::formatv("{0}, {{{1}}, {{{2}}", offset,
                       llvm::iterator_range(type.getShape()),
                       llvm::iterator_range(strides))
      .str();
}

static std::string toList(ArrayRef<std::string> items, StringRef ifEmpty) {
  std::string line = llvm::join(items, ", ");
  if (line.size() > 40)
    line = "\n    " + llvm::join(items, ",\n    ");
  return "(" + (items.empty() ? ifEmpty.str() : line) + ")";
}

void FunctionPrinter::printPrototypes() {
  unsigned width = getIndexWidth(function);
  os << "\n#ifdef STOW_INDEX\ntypedef STOW_INDEX " << index << ";\n";
  // A narrower index fits the plan's slots, and a wider one does not.
  os << "typedef char " << names.claim(index + "_is_no_wider_than_planned")
     << "[sizeof(STOW_INDEX) <= " << llvm::divideCeil(width, 8)
     << " ? 1 : -1];\n";
  os << "#else\ntypedef int" << width << "_t " << index << ";\n#endif\n";

  // The parameters of the C interface and of the inline function, and what the
  // second passes to the first.
  SmallVector<std::string> raw, plain, passed;
  auto passOn = [&](StringRef type, StringRef name) {
    raw.push_back(declare(type, name));
    plain.push_back(raw.back());
    passed.push_back(name.str());
  };

  ArrayRef<Type> results = function.getResultTypes();
  std::string returned = "void", rawReturned = "void", conversion;
  if (results.size() == 1 && !isa<BaseMemRefType>(results.front())) {
    Type type = results.front();
    returned = rawReturned = getScalarType(type);
    conversion = "return ";
    // C expects a narrow integer extended to a register, and LLVM does not.
    if (type.isInteger() && type.getIntOrFloatBitWidth() <= 32) {
      rawReturned = "uintptr_t";
      conversion += type.isInteger(1) ? "1 & " : "";
      conversion += "(" + returned + ")";
    }
  } else if (!results.empty()) {
    passOn(printResults() + " *", "results");
  }

  std::string locals;
  for (auto [name, type, role, pool, quantization] : getParameters()) {
    auto buffer = dyn_cast<BaseMemRefType>(type);
    if (!buffer) {
      passOn(getScalarType(type), name);
      continue;
    }
    bool isArena = role == Parameter::Role::Arena;
    std::string structure = printDescriptor(name, buffer, pool, !isArena);
    if (role == Parameter::Role::Result)
      define(name + "_alignment", Twine(outParameterAlignment));
    printQuantization(name, quantization);
    passOn(structure + " *", name);
    std::optional<std::string> fields = getFixedFields(buffer);
    if (!fields)
      continue;
    std::string element = getElementType(buffer.getElementType());
    plain.back() = (role == Parameter::Role::Input ? "const " : "") +
                   (isArena ? "void" : element) + " *" + name;
    // Through an integer, so that -Wcast-qual has nothing to say.
    std::string pointer = "(" + element + " *)(uintptr_t)" + name;
    passed.back() = "&memref_" + name;
    locals += llvm::formatv("  {0} memref_{1} = {{\n      {2}, {2}, {3}};\n",
                            structure, name, pointer, *fields);
  }

  std::string symbol = "_mlir_ciface_" + function.getName().str();
  os << "\n"
     << declare(rawReturned, symbol) << toList(raw, "void") << ";\n\n"
     << "static inline " << declare(returned, prefix) << toList(plain, "void")
     << " {\n"
     << locals << "  " << conversion << symbol << toList(passed, "")
     << ";\n}\n";
}

void FunctionPrinter::print(bool isNameTaken, uint64_t staticBytes) {
  os << "\n" << toComment("@" + function.getName());
  if (runsOnGpu(function))
    os << R"(/* It runs on a GPU. Descriptors are in host memory; the comment above each says
 * where its elements are. Pass device memory as from cuMemAlloc or cudaMalloc.
 * Free a result with cuMemFree if it is in device memory, and else with free.
 */
)";
  printArenas();
  define("static_ram_size", Twine(staticBytes));
  std::string obstacle = findObstacle(isNameTaken);
  if (obstacle.empty())
    return printPrototypes();
  os << toComment("No prototype: " + obstacle + ".");
  emitWarning(function.getLoc()) << "the C header has no prototype for @"
                                 << function.getName() << ": " << obstacle;
}

/// The arenas that are globals, and the globals that can be written, each
/// padded to its alignment.
static uint64_t getStaticBytes(const ModulePlan &plan, ArenaSource arena) {
  uint64_t bytes = 0;
  SmallPtrSet<Operation *, 2> modules;
  for (const FunctionPlan &function : plan.functions) {
    for (const FramePlan &frame : function.frames)
      if (arena == ArenaSource::Global && frame.kind == FramePlan::Kind::Arena)
        bytes += llvm::alignTo(frame.size, frame.alignment);
    if (!modules.insert(function.function->getParentOp()).second)
      continue;
    DataLayout layout = DataLayout::closest(function.function);
    for (auto global :
         function.function->getParentRegion()->getOps<memref::GlobalOp>())
      if (!global.getConstant() && !global.isExternal())
        bytes +=
            llvm::alignTo(getByteSize(global.getType(), layout).value_or(0),
                          global.getAlignment().value_or(1));
  }
  return bytes;
}

void stow::printCHeader(const ModulePlan &plan, ArenaSource arena,
                        raw_ostream &os) {
  SmallVector<const FunctionPlan *> entries;
  auto getName = [](const FunctionPlan *entry) {
    return FunctionOpInterface(entry->function).getName();
  };
  for (const FunctionPlan &function : plan.functions)
    if (SymbolTable::getSymbolVisibility(function.function) !=
        SymbolTable::Visibility::Private)
      entries.push_back(&function);
  // A name that needs no change must not lose out to one that does.
  llvm::sort(entries, [&](const FunctionPlan *a, const FunctionPlan *b) {
    auto getKey = [&](const FunctionPlan *entry) {
      return std::tuple(toIdentifier(getName(entry)) != getName(entry),
                        getName(entry), entry);
    };
    return getKey(a) < getKey(b);
  });
  Names names;
  names.claim("stow_index");
  SmallVector<std::string> prefixes;
  for (const FunctionPlan *entry : entries)
    prefixes.push_back(names.claim("stow_" + getName(entry)));
  // Files of different folders may share a name, but not a function.
  std::string guard =
      StringRef(names.claim((prefixes.empty() ? "stow" : prefixes[0]) + "_h"))
          .upper();

  os << R"(/* Written by Stowage. Sizes and alignments are in bytes.
 *
 * An object from stowage or stow-compile matches this file as it is. A lowering
 * of your own must give the module its C interface: mark each function
 * llvm.emit_c_interface, or run --llvm-request-c-wrappers. An index has the
 * width of the module's data layout. If only the lowering sets
 * index-bitwidth=32, define STOW_INDEX as int32_t before including this file.
 */
)"
     << "#ifndef " << guard << "\n#define " << guard << "\n\n"
     << "#include <stdint.h>\n\n"
     << "#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
  llvm::StringSet<> symbols;
  uint64_t staticBytes = getStaticBytes(plan, arena);
  for (auto [entry, prefix] : llvm::zip_equal(entries, prefixes))
    FunctionPrinter(plan, *entry, prefix, names, os)
        .print(/*isNameTaken=*/!symbols.insert(getName(entry)).second,
               staticBytes);
  os << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}
