//===- CheckBudget.cpp - Adds up the bytes of each pool -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The sum errs low, so that a plan which fits is never refused. A heap buffer
// counts at a point only if it is allocated on every path there. Only one that
// nothing frees counts for each time that it may be made.

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

/// As bytes or as a count, more than any capacity.
static constexpr uint64_t unbounded = UINT64_MAX;

namespace {
/// Some bytes of a pool that has a capacity.
struct Charge {
  Pool pool;
  uint64_t bytes = 0;
};

/// The bytes taken of each pool.
struct Load {
  llvm::SmallMapVector<Attribute, Charge, 2> pools;

  uint64_t &operator[](const Pool &pool) {
    return pools.try_emplace(pool.key, Charge{pool}).first->second.bytes;
  }
  void add(const std::optional<Charge> &charge) {
    if (charge)
      (*this)[charge->pool] =
          llvm::SaturatingAdd((*this)[charge->pool], charge->bytes);
  }
  void add(const Load &other, uint64_t times = 1) {
    for (const auto &[pool, bytes] : llvm::make_second_range(other.pools))
      add(Charge{pool, llvm::SaturatingMultiply(bytes, times)});
  }
  void raiseTo(const Load &other) {
    for (const Charge &charge : llvm::make_second_range(other.pools))
      (*this)[charge.pool] = std::max((*this)[charge.pool], charge.bytes);
  }
};

/// What a call of a function takes from the heap.
struct HeapUse {
  Load peak;
  /// What it neither frees nor returns.
  Load lost;
  /// The results that are new allocations.
  DenseMap<unsigned, Charge> results;
};

/// The heap buffers that are allocated on every path.
struct State {
  IndexSet allocated;

  bool join(const State &other) { return allocated.intersect(other.allocated); }
};

class BudgetChecker {
public:
  BudgetChecker(const Program &program, const Pools &pools,
                const PlanLimits &limits)
      : program(program), pools(pools), limits(limits) {}

  LogicalResult check(const Function &next);
  void run(const Step &step, State &state);
  void run(const Edge &, State &) {}

private:
  std::optional<Charge> getCharge(Value buffer, StringAttr pool) const;
  std::optional<Charge> getHeapCharge(Value buffer) const;
  void findHeapBuffers(HeapUse &use);
  void noteResults(Operation *exit, HeapUse &use) const;
  HeapUse measureHeap();
  Load measureArguments() const;
  Load measureStatics() const;

  const Program &program;
  const Pools &pools;
  const PlanLimits &limits;
  DenseMap<const Function *, HeapUse> heapUses;
  bool hasGlobalArenas = false;

  const Function *function = nullptr;
  std::optional<DataLayout> layout;
  DenseMap<HolderId, Charge> heapBuffers;
};
} // namespace

/// The declared bound of a dimension of an argument, or else the largest
/// number.
static int64_t getArgumentBound(Value buffer, int64_t dim) {
  auto argument = cast<BlockArgument>(buffer);
  auto bound = cast<FunctionOpInterface>(argument.getOwner()->getParentOp())
                   .getArgAttrOfType<ArrayAttr>(argument.getArgNumber(),
                                                annotation::bound);
  return bound ? cast<IntegerAttr>(bound[dim]).getInt() : INT64_MAX;
}

static bool isFunctionArgument(Value value) {
  return isa<BlockArgument>(value) && value.getParentBlock()->isEntryBlock() &&
         isa<FunctionOpInterface>(value.getParentBlock()->getParentOp());
}

/// The bound of an extent that comes straight from outside the function, and so
/// may reach it. A computed one may never do so, and stays dynamic.
static int64_t getReachableBound(Value extent) {
  auto dim = extent.getDefiningOp<memref::DimOp>();
  auto type = dim ? dyn_cast<MemRefType>(dim.getSource().getType()) : nullptr;
  int64_t index = dim ? dim.getConstantIndex().value_or(-1) : -1;
  if (type && isFunctionArgument(dim.getSource()) && index >= 0 &&
      index < type.getRank() && type.isDynamicDim(index))
    return getArgumentBound(dim.getSource(), index);
  return isFunctionArgument(extent) ? INT64_MAX : ShapedType::kDynamic;
}

/// Whether the function's caller can make `extent` as large as it likes.
static bool isUnbounded(Value extent, unsigned depth = 0) {
  // A comparison may belong to a check at run time.
  if (llvm::any_of(extent.getUsers(), llvm::IsaPred<arith::CmpIOp>))
    return false;
  if (Operation *op = extent.getDefiningOp();
      isa_and_present<arith::AddIOp, arith::MulIOp>(op)) {
    auto isOpen = [&](Value operand) {
      return depth < 4 && isUnbounded(operand, depth + 1);
    };
    return llvm::any_of(op->getOperands(), isOpen) &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return getConstantIntValue(operand) > 0 || isOpen(operand);
           });
  }
  return getReachableBound(extent) == INT64_MAX;
}

/// How often the op may run in one call of its function.
static uint64_t countRuns(Operation *op) {
  uint64_t runs = 1;
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    Block *block = op->getBlock();
    if (!block->isEntryBlock() && block->isReachable(block))
      runs = llvm::SaturatingMultiply(runs, unbounded);
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp())) {
      std::optional<APInt> trips = loop.getStaticTripCount();
      runs = llvm::SaturatingMultiply(runs, trips ? trips->getLimitedValue()
                                                  : unbounded);
    }
  }
  return runs;
}

static MemRefType getLargestType(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  auto bound = alloc->getAttrOfType<ArrayAttr>(annotation::bound);
  SmallVector<int64_t> shape(type.getShape());
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (type.isDynamicDim(dim))
      // `kDynamic` is the least number.
      extent =
          std::min(getReachableBound(
                       alloc.getDynamicSizes()[type.getDynamicDimIndex(dim)]),
                   bound ? cast<IntegerAttr>(bound[dim]).getInt() : INT64_MAX);
  llvm::replace(shape, INT64_MAX, ShapedType::kDynamic);
  return MemRefType::Builder(type).setShape(shape);
}

/// Nothing if the size is not known, or if the pool has no limit.
std::optional<Charge> BudgetChecker::getCharge(Value buffer,
                                               StringAttr name) const {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  std::optional<Pool> pool =
      type ? pools.find(function->op, name, type.getMemorySpace())
           : std::nullopt;
  if (!pool || !pool->capacity)
    return std::nullopt;
  if (auto alloc = buffer.getDefiningOp<memref::AllocOp>()) {
    if (!alloc->hasAttr(annotation::bound) &&
        llvm::any_of(alloc.getDynamicSizes(),
                     [](Value size) { return isUnbounded(size); }))
      return Charge{*pool, unbounded};
    type = getLargestType(alloc);
  }
  std::optional<int64_t> size = getByteSize(type, *layout);
  return size ? std::optional(Charge{*pool, uint64_t(*size)}) : std::nullopt;
}

std::optional<Charge> BudgetChecker::getHeapCharge(Value buffer) const {
  Operation *op = buffer.getDefiningOp();
  if (auto arena = dyn_cast_if_present<ArenaOp>(op))
    return arena.getGlobal() ? std::nullopt
                             : getCharge(arena, arena.getPoolAttr());
  if (auto callee = heapUses.find(op ? program.getCallee(op) : nullptr);
      callee != heapUses.end()) {
    const auto &results = callee->second.results;
    auto result = results.find(cast<OpResult>(buffer).getResultNumber());
    return result == results.end() ? std::nullopt
                                   : std::optional(result->second);
  }
  if (!isa_and_present<memref::AllocOp>(op))
    return std::nullopt;

  // A callee's frame is in the pool that the callee names.
  auto name = op->getAttrOfType<StringAttr>(annotation::pool);
  for (OpOperand &use : buffer.getUses())
    if (BlockArgument parameter = program.getParameter(use); parameter && !name)
      name = program.getCallee(use.getOwner())
                 ->op.getArgAttrOfType<StringAttr>(parameter.getArgNumber(),
                                                   annotation::arena);
  return getCharge(buffer, name);
}

void BudgetChecker::findHeapBuffers(HeapUse &use) {
  const Holders &holders = *function->holders;
  heapBuffers.clear();
  for (HolderId id : llvm::seq(holders.size()))
    if (std::optional<Charge> charge = getHeapCharge(holders[id].value))
      heapBuffers[id] = *charge;
  if (heapBuffers.empty())
    return;

  IndexSet escaping, freed, returned;
  function->graph.forEachStep([&](const Step &step) {
    for (Use user : step.uses) {
      const IndexSet &origins = holders.getOrigins(user.get());
      Access access =
          origins.empty() ? Access() : program.getAccess(*user.operand);
      if (access.escapes || access.frees)
        (access.escapes ? escaping : freed).unite(origins);
      if (function->isReturn(step))
        for (HolderId id : origins.list())
          returned.insert(*holders.find(getOutermostBytes(holders[id].value)));
    }
  });
  for (HolderId id : llvm::seq(holders.size())) {
    Operation *op = holders[id].value.getDefiningOp();
    if (!heapBuffers.contains(id) || isa<ArenaOp>(op))
      continue;
    // What escapes may be freed through a value that we cannot tell from
    // others.
    if (escaping.contains(id)) {
      heapBuffers.erase(id);
    } else if (!freed.contains(id)) {
      Charge &charge = heapBuffers[id];
      charge.bytes = llvm::SaturatingMultiply(charge.bytes, countRuns(op));
      if (!returned.contains(id))
        use.lost.add(charge);
    }
  }
}

void BudgetChecker::run(const Step &step, State &state) {
  const Holders &holders = *function->holders;
  for (Use use : step.uses)
    if (const IndexSet &origins = holders.getOrigins(use.get());
        origins.intersects(state.allocated) &&
        program.getAccess(*use.operand).frees)
      state.allocated.subtract(origins);
  for (const Move &move : holders.getMoves(step))
    if (heapBuffers.contains(move.target))
      state.allocated.insert(move.target);
}

void BudgetChecker::noteResults(Operation *exit, HeapUse &use) const {
  DenseSet<Value> seen;
  for (auto [index, result] : llvm::enumerate(exit->getOperands())) {
    Value bytes = getOutermostBytes(result);
    std::optional<HolderId> id = function->holders->find(bytes);
    if (id && heapBuffers.contains(*id) && seen.insert(bytes).second)
      use.results[index] = heapBuffers.at(*id);
  }
}

HeapUse BudgetChecker::measureHeap() {
  HeapUse use;
  findHeapBuffers(use);
  std::vector<State> states = function->graph.solve<State>(*this);
  for (auto [node, state] :
       llvm::zip_equal(function->graph.getNodes(), states)) {
    // The load of the buffers in `counted`, which follows the state lazily.
    Load load;
    IndexSet counted;
    auto update = [&, &allocated = state.allocated] {
      IndexSet freed = counted, made = allocated;
      freed.subtract(allocated);
      made.subtract(counted);
      for (HolderId id : freed.list())
        load[heapBuffers.at(id).pool] -= heapBuffers.at(id).bytes;
      for (HolderId id : made.list())
        load.add(heapBuffers.at(id));
      counted = allocated;
    };
    for (const Step &step : node.steps) {
      auto callee = heapUses.find(program.getCallee(step.op));
      if (callee != heapUses.end() && !callee->second.peak.pools.empty()) {
        // The callee may free what it is given before it reaches its peak.
        run({step.op, step.uses, /*defines=*/false}, state);
        update();
        Load both = load;
        both.add(callee->second.peak);
        if (const Load &lost = callee->second.lost; !lost.pools.empty()) {
          uint64_t runs = countRuns(step.op);
          both.add(lost, runs ? runs - 1 : 0);
          use.lost.add(lost, runs);
        }
        use.peak.raiseTo(both);
      }
      run(step, state);
      if (llvm::any_of(function->holders->getMoves(step),
                       [&](const Move &move) {
                         return heapBuffers.contains(move.target);
                       })) {
        update();
        use.peak.raiseTo(load);
      }
      if (function->isReturn(step) &&
          function->op.getFunctionBody().hasOneBlock())
        noteResults(step.op, use);
    }
  }
  use.peak.raiseTo(use.lost);
  return use;
}

/// Arenas and results that the caller passes in, and other counted arguments.
Load BudgetChecker::measureArguments() const {
  Load load;
  FunctionOpInterface op = function->op;
  for (unsigned index : llvm::seq(op.getNumArguments())) {
    Value argument = op.getArgument(index);
    auto pool = op.getArgAttrOfType<StringAttr>(index, annotation::pool);
    if (auto arena = op.getArgAttrOfType<StringAttr>(index, annotation::arena))
      load.add(getCharge(argument, arena));
    else if (op.getArgAttr(index, "bufferize.result") ||
             (limits.countsArguments && !pool))
      load.add(getCharge(argument, pool));
  }
  return load;
}

/// What the function and its callees take all the time: global arenas, and the
/// constants and the stack if they count.
Load BudgetChecker::measureStatics() const {
  Load load;
  DenseSet<Operation *> globals;
  auto getNewGlobal = [&](Operation *user, FlatSymbolRefAttr name) {
    Operation *global =
        program.getSymbols().lookupNearestSymbolFrom(user, name);
    return globals.insert(global).second ? global : nullptr;
  };
  llvm::SmallSetVector<const Function *, 4> reached;
  reached.insert(function);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->op->walk([&](Operation *op) {
      if (const Function *callee = program.getCallee(op)) {
        reached.insert(callee);
      } else if (auto arena = dyn_cast<ArenaOp>(op)) {
        if (arena.getGlobal() && getNewGlobal(op, arena.getGlobalAttr()))
          load.add(getCharge(arena, arena.getPoolAttr()));
      } else if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
        if (Operation *global = limits.countsConstants
                                    ? getNewGlobal(op, use.getNameAttr())
                                    : nullptr;
            global && !global->hasAttr(annotation::pool))
          load.add(getCharge(use, {}));
      } else if (isa<memref::AllocaOp>(op) && limits.countsStack) {
        load.add(getCharge(op->getResult(0), {}));
      }
    });
  return load;
}

LogicalResult BudgetChecker::check(const Function &next) {
  function = &next;
  layout.emplace(DataLayout::closest(function->op));
  HeapUse heap = measureHeap();
  Load load = heap.peak;
  heapUses[function] = std::move(heap);
  for (ArenaOp arena : function->op.front().getOps<ArenaOp>())
    hasGlobalArenas |= arena.getGlobal().has_value();
  if (!function->isEntry)
    return success();

  load.add(measureArguments());
  if (hasGlobalArenas || limits.countsConstants || limits.countsStack)
    load.add(measureStatics());
  for (auto &[pool, bytes] : llvm::make_second_range(load.pools))
    if (bytes > uint64_t(*pool.capacity))
      return emitError(function->op.getLoc())
             << "the plan of @" << function->op.getName() << " takes "
             << (bytes == unbounded ? "any number of"
                                    : "at least " + std::to_string(bytes))
             << " bytes of pool " << pool.key << ", which has "
             << *pool.capacity;
  return success();
}

LogicalResult verify::checkBudget(const Program &program, const Pools &pools,
                                  const PlanLimits &limits) {
  if (!pools.haveCapacities())
    return success();
  BudgetChecker checker(program, pools, limits);
  return success(
      llvm::all_of(program.getFunctions(), [&](const Function *function) {
        return succeeded(checker.check(*function));
      }));
}
