//===- OverlapChecks.cpp - Stop where a host buffer has an alias ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/OverlapChecks.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

using Given = OverlapChecks::Given;
using Predicate = arith::CmpIPredicate;

//===----------------------------------------------------------------------===//
// Which buffers must lie apart
//===----------------------------------------------------------------------===//

static BaseMemRefType getType(const Given &buffer) {
  if (buffer.global)
    return cast<memref::GlobalOp>(buffer.global).getType();
  return cast<BaseMemRefType>(buffer.value.getType());
}

static bool mustLieApart(const Given &a, const Given &b) {
  return (a.isCopied || b.isCopied) && (a.isWritten || b.isWritten) &&
         getType(a).getMemorySpace() == getType(b).getMemorySpace();
}

/// Buffers of one kind must lie apart from the same others.
static std::pair<Attribute, unsigned> getKind(const Given &buffer) {
  return {getType(buffer).getMemorySpace(),
          2 * buffer.isWritten + buffer.isCopied};
}

void OverlapChecks::add(const FunctionAnalysis &analysis) {
  Function &function = functions[analysis.function] = {};
  for (auto [id, holder] : llvm::enumerate(analysis.flow.holders)) {
    Value value = holder.value;
    if (!value || holder.site || holder.uses.empty() ||
        !isa<BaseMemRefType>(value.getType()) ||
        mayHoldBuffer(getElementTypeOrSelf(value)) ||
        value.getDefiningOp<memref::AllocaOp>())
      continue;
    bool isWritten = analysis.lifetimes.getFate(id).changed;
    if (auto use = value.getDefiningOp<memref::GetGlobalOp>()) {
      auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
          use, use.getNameAttr());
      if (!global.getConstant())
        function.buffers.push_back({Value(), global, isWritten});
    } else if (isa<OpResult>(value)
                   ? holder.foreign
                   : holder.block ==
                         &FunctionOpInterface(analysis.function).front()) {
      bool isCopied = isOnHost(value, symbols) &&
                      llvm::any_of(holder.uses, [](const Holder::Use &use) {
                        return isa<SwapOpInterface>(use.op);
                      });
      function.buffers.push_back({value, nullptr, isWritten, isCopied});
    }
  }
  for (Operation *op : analysis.timeline.getOps())
    if (auto call = dyn_cast<CallOpInterface>(op))
      function.callees.push_back(isa<SymbolRefAttr>(call.getCallableForCallee())
                                     ? call.resolveCallableInTable(&symbols)
                                     : nullptr);
}

/// Whether anything but a call names the function.
static bool isAddressTaken(Operation *function) {
  auto uses = SymbolTable::getSymbolUses(function, function->getParentOp());
  return !uses || llvm::any_of(*uses, [](const SymbolTable::SymbolUse &use) {
    return !isa<CallOpInterface>(use.getUser());
  });
}

/// The globals that the function or its callees use.
SmallVector<Given> OverlapChecks::findGlobals(Operation *function) {
  llvm::MapVector<Operation *, bool> isWritten;
  SetVector<Operation *> reached;
  reached.insert(function);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (!reached[next])
      reached.insert_range(llvm::make_filter_range(
          llvm::make_first_range(functions), isAddressTaken));
    auto *callee = functions.find(reached[next]);
    if (callee == functions.end())
      continue;
    reached.insert_range(callee->second.callees);
    for (const Given &buffer : callee->second.buffers)
      if (buffer.global &&
          buffer.global->getParentOp() == function->getParentOp())
        isWritten[buffer.global] |= buffer.isWritten;
  }
  return llvm::map_to_vector(isWritten, [](const auto &entry) {
    return Given{Value(), entry.first, entry.second};
  });
}

/// The buffers that must lie apart from some other.
SmallVector<Given> OverlapChecks::findChecked(Operation *function) {
  ArrayRef<Given> own = functions[function].buffers;
  if (llvm::none_of(own, [](const Given &buffer) { return buffer.isCopied; }))
    return {};
  SmallVector<Given> all = findGlobals(function);
  llvm::copy_if(own, std::back_inserter(all),
                [](const Given &buffer) { return !buffer.global; });

  // Two of each kind are enough to find a partner other than oneself.
  DenseMap<std::pair<Attribute, unsigned>, unsigned> counts;
  SmallVector<const Given *> samples;
  for (const Given &buffer : all)
    if (counts[getKind(buffer)]++ < 2)
      samples.push_back(&buffer);
  return llvm::filter_to_vector(all, [&](const Given &buffer) {
    return llvm::any_of(samples, [&](const Given *other) {
      return other != &buffer && mustLieApart(buffer, *other);
    });
  });
}

static std::optional<int64_t> getElementSize(BaseMemRefType type,
                                             Operation *function) {
  return getByteSize(MemRefType::get({}, type.getElementType()),
                     DataLayout::closest(function));
}

LogicalResult OverlapChecks::verify() {
  for (Operation *function : llvm::make_first_range(functions))
    for (const Given &buffer : findChecked(function)) {
      auto type = dyn_cast<MemRefType>(getType(buffer));
      if (!type || !type.isStrided() || !getElementSize(type, function))
        return emitError(buffer.global ? buffer.global->getLoc()
                                       : buffer.value.getLoc())
               << "cannot check that this buffer lies apart from those in the "
                  "host pool: the bytes of "
               << getType(buffer) << " are not known";
    }
  return success();
}

//===----------------------------------------------------------------------===//
// The checks
//===----------------------------------------------------------------------===//

namespace {
/// From the address of a buffer's first byte to that after its last.
struct Bytes {
  Value begin, end;
};

class CheckWriter {
public:
  explicit CheckWriter(FunctionOpInterface function)
      : function(function), b(ImplicitLocOpBuilder::atBlockBegin(
                                function.getLoc(), &function.front())) {}

  void write(ArrayRef<Given> buffers);

private:
  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  Bytes locate(const Given &buffer);
  Bytes locateStrided(Value buffer, Value address, Value elementSize);
  void checkApart(ArrayRef<const Given *> group,
                  ArrayRef<const Given *> others);

  FunctionOpInterface function;
  ImplicitLocOpBuilder b;
  DenseMap<const Given *, Bytes> places;
};
} // namespace

static std::string describe(const Given &buffer) {
  if (buffer.global)
    return ("@" + SymbolTable::getSymbolName(buffer.global).getValue()).str();
  if (auto argument = dyn_cast<BlockArgument>(buffer.value))
    return llvm::formatv("argument {0}", argument.getArgNumber());
  return llvm::formatv("a result of '{0}'",
                       buffer.value.getDefiningOp()->getName());
}

Bytes CheckWriter::locateStrided(Value buffer, Value address,
                                 Value elementSize) {
  auto layout = memref::ExtractStridedMetadataOp::create(b, buffer);
  Value zero = constant(0), one = constant(1);
  Value first = layout.getOffset(), last = first, leastExtent = one;
  for (auto [extent, stride] :
       llvm::zip_equal(layout.getSizes(), layout.getStrides())) {
    // A stride may be negative.
    Value reach =
        arith::MulIOp::create(b, arith::SubIOp::create(b, extent, one), stride);
    first =
        arith::AddIOp::create(b, first, arith::MinSIOp::create(b, reach, zero));
    last =
        arith::AddIOp::create(b, last, arith::MaxSIOp::create(b, reach, zero));
    leastExtent = arith::MinSIOp::create(b, leastExtent, extent);
  }
  auto getAddress = [&](Value element) -> Value {
    return arith::AddIOp::create(
        b, address, arith::MulIOp::create(b, element, elementSize));
  };
  Value begin = getAddress(first);
  Value end = getAddress(arith::AddIOp::create(b, last, one));
  Value isEmpty = arith::CmpIOp::create(b, Predicate::eq, leastExtent, zero);
  return {begin, arith::SelectOp::create(b, isEmpty, begin, end)};
}

Bytes CheckWriter::locate(const Given &buffer) {
  auto type = cast<MemRefType>(getType(buffer));
  Value value = buffer.value;
  if (buffer.global)
    value = memref::GetGlobalOp::create(
        b, type, SymbolTable::getSymbolName(buffer.global).getValue());
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, value);
  int64_t bytes = *getElementSize(type, function);
  if (!type.getLayout().isIdentity())
    return locateStrided(value, address, constant(bytes));

  for (int64_t extent : type.getShape())
    bytes *= ShapedType::isStatic(extent) ? extent : 1;
  Value size = constant(bytes);
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      size =
          arith::MulIOp::create(b, size, memref::DimOp::create(b, value, dim));
  return {address, arith::AddIOp::create(b, address, size)};
}

/// Checks each buffer of `group`, which are of one kind, against the `others`.
/// A loop takes the group's members in turn, so that the ops are as many as the
/// buffers and not as their pairs, and no table takes memory.
void CheckWriter::checkApart(ArrayRef<const Given *> group,
                             ArrayRef<const Given *> others) {
  OpBuilder::InsertionGuard guard(b);
  Bytes current = places.at(group.front());
  DenseMap<const Given *, Value> isCurrent;
  if (group.size() > 1) {
    Value first = constant(0), count = constant(group.size());
    auto loop = scf::ForOp::create(b, first, count, constant(1));
    b.setInsertionPointToStart(loop.getBody());
    for (auto [index, member] : llvm::enumerate(group)) {
      Value picked = isCurrent[member] = arith::CmpIOp::create(
          b, Predicate::eq, loop.getInductionVar(), constant(index));
      Bytes place = places.at(member);
      current = {arith::SelectOp::create(b, picked, place.begin, current.begin),
                 arith::SelectOp::create(b, picked, place.end, current.end)};
    }
  }

  for (const Given *other : others) {
    if (!mustLieApart(*group.front(), *other) || group == ArrayRef(other))
      continue;
    Bytes place = places.at(other);
    Value begin = arith::MaxUIOp::create(b, current.begin, place.begin);
    Value end = arith::MinUIOp::create(b, current.end, place.end);
    Value holds = arith::CmpIOp::create(b, Predicate::uge, begin, end);
    if (Value isItself = isCurrent.lookup(other))
      holds = arith::OrIOp::create(b, holds, isItself);
    cf::AssertOp::create(
        b, holds,
        llvm::formatv("in @{0}, {1} overlaps {2}: one is written, and ops work "
                      "on a copy of what is in the host pool",
                      function.getName(), describe(*other),
                      group.size() > 1 ? "another argument or a global"
                                       : describe(*group.front()))
            .str());
  }
}

void CheckWriter::write(ArrayRef<Given> buffers) {
  SmallVector<const Given *> known, later;
  llvm::MapVector<std::pair<Attribute, unsigned>, SmallVector<const Given *>>
      written;
  for (const Given &buffer : buffers) {
    if (isa_and_present<OpResult>(buffer.value)) {
      later.push_back(&buffer);
      continue;
    }
    places[&buffer] = locate(buffer);
    known.push_back(&buffer);
    if (buffer.isWritten)
      written[getKind(buffer)].push_back(&buffer);
  }
  for (ArrayRef<const Given *> group : llvm::make_second_range(written))
    checkApart(group, known);

  // What a call or a load brings in is checked as it arrives.
  DominanceInfo dominance;
  for (const Given *buffer : later) {
    b.setInsertionPointAfterValue(buffer->value);
    places[buffer] = locate(*buffer);
  }
  llvm::append_range(known, later);
  for (const Given *buffer : later) {
    Operation *here = places[buffer].end.getDefiningOp();
    b.setInsertionPointAfter(here);
    checkApart(buffer, llvm::filter_to_vector(known, [&](const Given *other) {
                 return dominance.properlyDominates(places.at(other).end, here);
               }));
  }
}

void OverlapChecks::insert() {
  for (Operation *function : llvm::make_first_range(functions))
    CheckWriter(cast<FunctionOpInterface>(function))
        .write(findChecked(function));
}
