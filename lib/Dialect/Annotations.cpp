//===- Annotations.cpp - Checks the stow.* attributes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/Annotations.h"

#include "Dialect/Quantization.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Attributes.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

namespace {
enum Place : unsigned {
  OnModule = 1,
  OnFunction = 2,
  OnArgument = 4,
  OnResult = 8,
  OnAllocation = 16,
  OnInnerOp = 32,
  OnConstant = 64,
};

struct Rule {
  StringLiteral name;
  unsigned places;
  StringLiteral placeText;
  bool (*accepts)(Attribute);
  StringLiteral valueText;
};
} // namespace

template <typename AttrT>
static bool is(Attribute attr) {
  return isa<AttrT>(attr);
}

static bool isCount(Attribute attr) {
  auto integer = dyn_cast<IntegerAttr>(attr);
  return integer && integer.getType().isSignlessIntOrIndex() &&
         integer.getValue().isIntN(63) && !integer.getValue().isNegative();
}

static bool isStream(Attribute attr) {
  return isCount(attr) && cast<IntegerAttr>(attr).getValue().isIntN(31);
}

template <bool (*Accepts)(Attribute)>
static bool isListOf(Attribute attr) {
  auto list = dyn_cast<ArrayAttr>(attr);
  return list && llvm::all_of(list, Accepts);
}

/// A group's name, then `Least` to `Most` counts.
template <size_t Least, size_t Most>
static bool isMembership(Attribute attr) {
  auto list = dyn_cast<ArrayAttr>(attr);
  return list && list.size() > Least && list.size() <= Most + 1 &&
         isa<StringAttr>(list[0]) &&
         llvm::all_of(list.getValue().drop_front(), isCount);
}

static bool isSeconds(Attribute attr) {
  auto number = dyn_cast<FloatAttr>(attr);
  return number && number.getValueAsDouble() >= 0 &&
         number.getValueAsDouble() <= 1e100;
}

static bool isShare(Attribute attr) {
  return isSeconds(attr) && cast<FloatAttr>(attr).getValueAsDouble() <= 1;
}

static bool isLifelongKind(Attribute attr) {
  auto kind = dyn_cast<StringAttr>(attr);
  return kind && (kind == "start" || kind == "end" || kind == "all");
}

static bool isQuantization(Attribute attr) {
  return Quantization::read(attr).has_value();
}

static constexpr StringLiteral count = "a non-negative integer",
                               noValue = "no value",
                               seconds = "seconds, such as 1.5e-6",
                               allocation = "an allocation",
                               innerOp = "an op inside a function";

static constexpr Rule rules[] = {
    {annotation::target, OnModule, "a module", is<TargetAttr>,
     "a #stow.target"},
    {annotation::anyOrder, OnFunction, "a function", is<UnitAttr>, noValue},
    {annotation::streamGroups, OnFunction, "a function",
     isListOf<isListOf<isStream>>,
     "lists of streams, such as [[1, 2], [3, 4]]"},
    {annotation::arenaSize, OnFunction, "a function", isCount, count},
    {annotation::arenaAlignment, OnFunction, "a function", isCount, count},
    {annotation::readsMarked, OnFunction, "a function", is<UnitAttr>, noValue},
    {annotation::timeBound, OnFunction, "a function", isSeconds, seconds},
    {annotation::alias, OnArgument, "an argument", isCount,
     "the number of a result"},
    {annotation::arena, OnArgument, "an argument", is<StringAttr>,
     "a pool's name"},
    {annotation::donate, OnArgument, "an argument", is<UnitAttr>, noValue},
    {annotation::passedBound, OnArgument, "an argument", isListOf<isCount>,
     "the largest extents, such as [8, 128]"},
    {annotation::owned, OnResult, "a result", is<UnitAttr>, noValue},
    {Quantization::attrName, OnArgument | OnResult, "an argument or a result",
     isQuantization, "{scale = 0.5, zero_point = -128}"},
    {annotation::bound, OnAllocation | OnArgument,
     "an allocation or an argument", isListOf<isCount>,
     "the largest extents, such as [8, 128]"},
    {annotation::contiguous, OnAllocation, allocation, isMembership<1, 2>,
     "[\"list\", position] or [\"list\", position, guard]"},
    {annotation::external, OnAllocation, allocation, is<UnitAttr>, noValue},
    {annotation::lifelong, OnAllocation, allocation, isLifelongKind,
     "\"start\", \"end\" or \"all\""},
    {annotation::offset, OnAllocation, allocation, isCount, count},
    {annotation::overlap, OnAllocation, allocation, is<StringAttr>,
     "a group's name"},
    {annotation::pool, OnAllocation | OnArgument | OnResult | OnConstant,
     "an allocation, an argument, a result or a constant", is<StringAttr>,
     "a pool's name"},
    {annotation::unionOf, OnAllocation, allocation, isMembership<0, 1>,
     "[\"union\"] or [\"union\", offset]"},
    {annotation::cost, OnInnerOp, innerOp, isSeconds, seconds},
    {annotation::detached, OnInnerOp, innerOp, is<UnitAttr>, noValue},
    {annotation::keep, OnInnerOp, innerOp, is<UnitAttr>, noValue},
    {annotation::lossy, OnInnerOp, innerOp, is<UnitAttr>, noValue},
    {annotation::partition, OnInnerOp, innerOp, isCount, count},
    {annotation::recomputed, OnInnerOp, innerOp, isCount, count},
    {annotation::taken, OnInnerOp, innerOp, isShare,
     "a number from 0.0 to 1.0"},
    {annotation::state, OnInnerOp, innerOp, is<UnitAttr>, noValue},
    {annotation::stream, OnInnerOp, innerOp, isStream,
     "a non-negative integer below 2^31"},
    {annotation::undefined, OnInnerOp, innerOp, is<UnitAttr>, noValue},
};

static LogicalResult verifyBound(Operation *op, ArrayAttr bound, Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank() || size_t(shaped.getRank()) != bound.size())
    return op->emitError("'stow.bound' needs one extent for each dimension of ")
           << type;
  for (auto [extent, limit] :
       llvm::zip_equal(shaped.getShape(), bound.getAsRange<IntegerAttr>()))
    if (extent > limit.getInt())
      return op->emitError("'stow.bound' ")
             << bound << " is smaller than " << type;
  return success();
}

/// What Stowage does not allocate is either on the host or where it is used.
static LogicalResult verifyHostValue(Operation *op, StringAttr pool,
                                     Type type) {
  if (pool != annotation::hostPool)
    return op->emitError("only an allocation can name a pool other than "
                         "\"host\", but this is in ")
           << pool;
  if (!isa<RankedTensorType, MemRefType>(type))
    return op->emitError("only a ranked tensor or memref can be in the host "
                         "pool, but this is ")
           << type;
  return success();
}

/// `type` is that of the annotated value, if there is one.
static LogicalResult verifyAnnotation(Operation *op, NamedAttribute attr,
                                      unsigned place, Type type) {
  StringRef name = attr.getName();
  const Rule *rule =
      llvm::find_if(rules, [&](const Rule &rule) { return rule.name == name; });
  if (rule == std::end(rules))
    return op->emitError("unknown attribute '") << name << "'";
  if (!(rule->places & place))
    return op->emitError("'") << name << "' belongs on " << rule->placeText;
  if (!rule->accepts(attr.getValue()))
    return op->emitError("'") << name << "' takes " << rule->valueText
                              << ", but has " << attr.getValue();
  if (name == annotation::bound || name == annotation::passedBound)
    return verifyBound(op, cast<ArrayAttr>(attr.getValue()), type);
  if (name == annotation::pool && !(place & OnAllocation))
    return verifyHostValue(op, cast<StringAttr>(attr.getValue()), type);
  return success();
}

LogicalResult StowDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  if (isa<memref::AllocOp, bufferization::AllocTensorOp, SlotOp>(op))
    return verifyAnnotation(op, attr, OnAllocation | OnInnerOp,
                            op->getResult(0).getType());
  if (auto global = dyn_cast<memref::GlobalOp>(op);
      global && global.getConstant())
    return verifyAnnotation(op, attr, OnConstant, global.getType());
  if (op->hasTrait<OpTrait::ConstantLike>() &&
      op->getParentOfType<FunctionOpInterface>())
    return verifyAnnotation(op, attr, OnConstant | OnInnerOp,
                            op->getResult(0).getType());
  unsigned place = 0;
  if (isa<ModuleOp>(op))
    place = OnModule;
  else if (isa<FunctionOpInterface>(op))
    place = OnFunction;
  else if (op->getParentOfType<FunctionOpInterface>())
    place = OnInnerOp;
  return verifyAnnotation(op, attr, place, Type());
}

static LogicalResult verifyAlias(FunctionOpInterface function, unsigned index) {
  auto refuse = [&](unsigned argument) {
    return emitError(function.isExternal()
                         ? function.getLoc()
                         : function.getArgument(argument).getLoc())
           << "'stow.alias' of argument " << argument << " ";
  };
  int64_t result =
      function.getArgAttrOfType<IntegerAttr>(index, annotation::alias).getInt();
  if (result >= function.getNumResults())
    return refuse(index) << "names result " << result
                         << ", but the function has "
                         << function.getNumResults();
  Type type = function.getArgumentTypes()[index];
  if (!isa<RankedTensorType, MemRefType>(type))
    return refuse(index) << "needs a ranked tensor or memref, but is on "
                         << type;
  if (Type other = function.getResultTypes()[result]; other != type)
    return refuse(index) << "needs result " << result << " to be " << type
                         << ", but it is " << other;
  if (function.getResultAttr(result, annotation::owned))
    return refuse(index) << "names a result that is 'stow.owned'";
  if (function.getResultAttr(result, annotation::pool) &&
      !function.getArgAttr(index, annotation::pool))
    return refuse(index) << "names a result in the host pool, so the argument "
                            "must be there too";

  // The last of them compares all, which keeps this linear.
  for (unsigned later : llvm::seq(index + 1, function.getNumArguments()))
    if (function.getArgAttr(later, annotation::alias))
      return success();
  DenseMap<unsigned, unsigned> arguments;
  for (auto [argument, number] : getAliases(function))
    if (auto [first, isNew] = arguments.try_emplace(number, argument); !isNew)
      return refuse(argument) << "names result " << number << ", as argument "
                              << first->second << " does";
  return success();
}

LogicalResult StowDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned index,
                                                    NamedAttribute attr) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return verifyAnnotation(op, attr, 0, Type());
  if (failed(verifyAnnotation(op, attr, OnArgument,
                              function.getArgumentTypes()[index])))
    return failure();
  return attr.getName() == annotation::alias ? verifyAlias(function, index)
                                             : success();
}

LogicalResult StowDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                       unsigned index,
                                                       NamedAttribute attr) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return verifyAnnotation(op, attr, 0, Type());
  return verifyAnnotation(op, attr, OnResult, function.getResultTypes()[index]);
}
