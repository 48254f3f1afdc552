//===- CheckData.cpp - Finds reads of bytes that hold no data -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// In a `stow.reads_marked` function, each op but one that overwrites a buffer
// needs it written on every path, and each change to a fetched copy must go
// back.
//
// Other plans may be written by hand, and get the benefit of the doubt. There,
// a buffer holds data once any path has written a part of it, since a loop may
// fill it piece by piece; only a swap that fills it whole must be on every
// path. A fetched copy may serve as scratch.

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"
#include "Verify/UndefinedReads.h"
#include "Verify/Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/IndexingMapOpInterface.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/AddressRanges.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

namespace {
struct ReadWithoutData {
  enum class Cause : uint8_t {
    /// No path writes the buffer, or it is a copy of such a buffer.
    NeverWritten,
    /// Some path does not write it, or only a part is written.
    MaybeUnwritten,
    /// It is on the host, and a change to its copy was dropped.
    NotWrittenBack,
  };

  Operation *op;
  Value buffer;
  Cause cause;
  /// The swap that should have brought the data, or the write that is lost; or
  /// null.
  Operation *culprit = nullptr;
};

using Cause = ReadWithoutData::Cause;

struct State {
  /// The holders that have no data on any path.
  IndexSet empty;
  /// The holders that need data on every path, and have none on some.
  IndexSet doubtful;
  /// The empty holders that are, on every path, the target of a swap-in.
  IndexSet fetched;
  /// The host buffers whose copy was changed and dropped on some path.
  IndexSet outdated;

  bool join(const State &other) {
    bool changed = empty.intersect(other.empty);
    changed |= fetched.intersect(other.fetched);
    changed |= doubtful.unite(other.doubtful);
    changed |= outdated.unite(other.outdated);
    return changed;
  }
};

class DataTracker {
public:
  DataTracker(const Program &program, const Function &function);

  SmallVector<ReadWithoutData> findReads();
  bool isComputedIn(Value buffer) const {
    return holders.getOrigins(buffer).intersects(computed);
  }
  void run(const Step &step, State &state);
  void run(const Edge &edge, State &state);

private:
  void noteWriter(Use use, Access access);
  void noteCopy(SwapInOp swap);
  bool startsEmpty(HolderId id) const;
  bool hasGap(Use use) const;

  void fill(Use use, IndexSet &lacking);
  void outdate(Use use, State &state);
  void runSwap(SwapOpInterface swap, State &state);
  void move(ArrayRef<Move> moves, ArrayRef<HolderId> dead, State &state);

  bool needsData(const Step &step, Use use, bool wasFetched) const;
  void findReads(const Step &step, const State &state,
                 SmallVectorImpl<ReadWithoutData> &reads) const;

  const Program &program;
  const Function &function;
  const Holders &holders;
  bool isStrict;

  /// The holders that are choices, and those that are sources of others.
  IndexSet choices, handedOn;
  /// The origins that a swap fills whole.
  IndexSet swapped;
  /// The origins with a writer other than to a constant range.
  IndexSet writtenAnywhere;
  /// For the other origins, those ranges.
  DenseMap<HolderId, llvm::AddressRanges> writtenRanges;
  /// The origins that an op other than a swap writes.
  IndexSet computed;
  /// A swap that writes each holder.
  DenseMap<HolderId, Operation *> lastSwaps;
  /// The host buffer from which each origin is fetched.
  DenseMap<HolderId, HolderId> homes;
  IndexSet copies;
  /// A write to a copy of each host buffer.
  DenseMap<HolderId, Operation *> lostWrites;
};
} // namespace

void DataTracker::noteWriter(Use use, Access access) {
  HolderId id = *holders.find(use.get());
  const IndexSet &origins = holders[id].origins;
  bool isSwap = isa<SwapOpInterface>(use.op), isWhole = isWholeView(use.get());
  if (isSwap)
    lastSwaps[id] = use.op;
  else
    computed.unite(origins);
  if (isSwap && isWhole)
    swapped.unite(origins);

  // Inserted swaps may part a buffer's writers among several copies.
  std::optional<ByteRange> range;
  if (!isWhole && holders[id].kind == Holder::Kind::Origin &&
      (isSwap || (!isStrict && !access.isOpaque)))
    range = getByteRange(use.get());
  if (range)
    writtenRanges[id].insert({uint64_t(range->begin), uint64_t(range->end)});
  else
    writtenAnywhere.unite(origins);
}

void DataTracker::noteCopy(SwapInOp swap) {
  HolderId copy = *holders.find(swap.getTarget());
  HolderId home = *holders.find(swap.getSource());
  // A write that may reach the copy of a constant is meant for another buffer.
  if (startsEmpty(copy) && !swap->hasAttr(annotation::detached) &&
      holders[home].kind == Holder::Kind::Origin &&
      !holders[home].value.getDefiningOp<memref::GetGlobalOp>()) {
    homes[copy] = home;
    copies.insert(copy);
  }
}

/// Notes the host buffers that are out of date after a write.
void DataTracker::outdate(Use use, State &state) {
  IndexSet written = holders.getOrigins(use.get());
  written.intersect(copies);
  for (HolderId id : written.list()) {
    // Even in scratch, a write that nothing reads was meant for the host.
    bool isUnread = holders[id].lastUser == use.op && !handedOn.contains(id) &&
                    !isa<CallOpInterface>(use.op);
    if (isStrict || isUnread) {
      state.outdated.insert(homes.at(id));
      lostWrites[homes.at(id)] = use.op;
    }
  }
}

DataTracker::DataTracker(const Program &program, const Function &function)
    : program(program), function(function), holders(*function.holders),
      isStrict(function.op->hasAttr(annotation::readsMarked)) {
  for (HolderId id : llvm::seq(holders.size())) {
    choices.set(id, holders[id].kind == Holder::Kind::Choice);
    for (HolderId source : holders[id].sources)
      handedOn.insert(source);
  }
  function.graph.forEachStep([&](const Step &step) {
    if (isa<WaitOp>(step.op))
      return;
    for (Use use : step.uses)
      if (holders.find(use.get()))
        if (Access access = program.getAccess(*use.operand);
            access.writes || access.isOpaque)
          noteWriter(use, access);
    if (auto swap = dyn_cast<SwapInOp>(step.op))
      noteCopy(swap);
  });
}

bool DataTracker::startsEmpty(HolderId id) const {
  Operation *op = holders[id].value.getDefiningOp();
  // Buffers that share bytes on purpose may hold each other's data.
  if (!isa_and_present<SlotOp, memref::AllocOp>(op) ||
      op->hasAttr(annotation::unionOf) || op->hasAttr(annotation::overlap))
    return false;
  // On the heap, only what swaps touch is a matter of the plan.
  return isa<SlotOp>(op) || isStrict || function.hasSwaps ||
         isOnHost(holders[id].value, program.getSymbols());
}

/// Whether the op needs every element of what it reads.
static bool readsAll(Use use) {
  if (auto structured = dyn_cast<IndexingMapOpInterface>(use.op))
    return structured.getMatchingIndexingMap(use.operand)
        .isProjectedPermutation();
  return isa<SwapOpInterface, memref::CopyOp>(use.op);
}

/// Whether the op reads a byte that all the buffer's writers miss.
bool DataTracker::hasGap(Use use) const {
  HolderId id = *holders.find(use.get());
  auto ranges = writtenRanges.find(id);
  if (ranges == writtenRanges.end() || writtenAnywhere.contains(id) ||
      !startsEmpty(id))
    return false;
  auto load = dyn_cast<memref::LoadOp>(use.op);
  std::optional<ByteRange> range =
      getByteRange(use.get(), load ? load.getIndices() : ValueRange());
  if (!range || range->begin == range->end)
    return false;
  llvm::AddressRange needed(range->begin, range->end);
  const auto *next =
      llvm::partition_point(ranges->second, [&](llvm::AddressRange written) {
        return written.end() <= needed.start();
      });
  if (next == ranges->second.end() || !next->intersects(needed))
    return true;
  // A program may copy a buffer that it has filled in part, and where it has
  // swaps of its own, nothing marks that.
  return !next->contains(needed) && range->isExact && readsAll(use) &&
         !(function.hasSwaps && computed.contains(id));
}

/// Takes all that a write may reach out of `lacking`.
void DataTracker::fill(Use use, IndexSet &lacking) {
  HolderId id = *holders.find(use.get());
  const IndexSet &origins = holders[id].origins;
  lacking.subtract(origins);
  lacking.erase(id);
  IndexSet aliases = lacking;
  aliases.intersect(choices);
  // A fetch into one half of a double buffer does not fill the other.
  bool isExact = isa<SwapOpInterface>(use.op);
  for (HolderId alias : aliases.list())
    if (isExact ? mayOverlap(function, holders[id].value, holders[alias].value)
                : origins.intersects(holders[alias].origins))
      lacking.erase(alias);
}

/// A swap passes on its source's lack of data, which matters once it is read.
void DataTracker::runSwap(SwapOpInterface swap, State &state) {
  HolderId source = *holders.find(swap.getSource());
  HolderId target = *holders.find(swap.getTarget());
  auto pass = [&](IndexSet &lacking, bool sourceLacks) {
    if (!sourceLacks)
      fill({swap, &swap->getOpOperand(1)}, lacking);
    else if (isWholeView(swap.getTarget()))
      lacking.insert(target);
  };
  pass(state.empty, state.empty.contains(source));
  // A condition is there to leave out the paths on which the source lacks data.
  pass(state.doubtful,
       (swap.getCondition() ? state.empty : state.doubtful).contains(source) ||
           hasGap({swap, &swap->getOpOperand(0)}));
  state.fetched.set(target,
                    isa<SwapInOp>(swap) && state.empty.contains(target));
  state.outdated.subtract(holders[target].origins);
}

void DataTracker::move(ArrayRef<Move> moves, ArrayRef<HolderId> dead,
                       State &state) {
  SmallVector<std::pair<bool, bool>> arrivals;
  for (const Move &move : moves) {
    HolderId id = move.target;
    if (!choices.contains(id)) {
      bool isEmpty = startsEmpty(id) && !holders[id].value.use_empty();
      arrivals.emplace_back(isEmpty,
                            isEmpty && (isStrict || swapped.contains(id)));
      continue;
    }
    auto isIn = [](const IndexSet &set) {
      return [&set](HolderId source) { return set.contains(source); };
    };
    arrivals.emplace_back(!move.sources.empty() &&
                              llvm::all_of(move.sources, isIn(state.empty)),
                          llvm::any_of(move.sources, isIn(state.doubtful)));
  }
  for (HolderId id : dead) {
    state.empty.erase(id);
    state.doubtful.erase(id);
  }
  for (auto [move, arrival] : llvm::zip_equal(moves, arrivals)) {
    bool isUsed = !holders[move.target].value.use_empty();
    state.empty.set(move.target, isUsed && arrival.first);
    state.doubtful.set(move.target, isUsed && arrival.second);
    state.fetched.erase(move.target);
    state.outdated.erase(move.target);
  }
}

void DataTracker::run(const Step &step, State &state) {
  if (auto swap = dyn_cast<SwapOpInterface>(step.op)) {
    runSwap(swap, state);
  } else if (!isa<WaitOp>(step.op)) {
    for (Use use : step.uses) {
      if (!holders.find(use.get()))
        continue;
      Access access = program.getAccess(*use.operand);
      // To take an address changes nothing that a swap would keep.
      bool mayWrite =
          access.isOpaque && !(isStrict && isMemoryEffectFree(use.op));
      if (access.writes || mayWrite) {
        fill(use, state.empty);
        fill(use, state.doubtful);
        state.outdated.subtract(holders.getOrigins(use.get()));
      }
      if (access.writes)
        outdate(use, state);
    }
  }
  move(holders.getMoves(step), holders.getDead(step), state);
}

void DataTracker::run(const Edge &edge, State &state) {
  move(holders.getMoves(edge), holders.getDead(edge), state);
}

/// Whether the op replaces all of the buffer, and reads none of it.
static bool overwrites(Use use, Access access) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(use.op);
  auto write = effects
                   ? effects.getEffectOnValue<MemoryEffects::Write>(use.get())
                   : std::nullopt;
  return write && write->getEffectOnFullRegion() && !access.reads &&
         isWholeView(use.get());
}

/// `wasFetched` says that a swap-in may have brought the buffer. It did so to
/// keep the contents, so even an op that writes a part counts on them.
bool DataTracker::needsData(const Step &step, Use use, bool wasFetched) const {
  if (isa<WaitOp>(use.op))
    return false;
  if (function.isReturn(step))
    return wasFetched || expectsHost(*use.operand, program.getSymbols());
  // A swap only passes the lack on, unless we lose sight of its target.
  if (auto swap = dyn_cast<SwapOpInterface>(use.op)) {
    const Holder &target = holders[*holders.find(swap.getTarget())];
    return use.get() == swap.getSource() &&
           (!target.origins.list(0, holders.getNumArguments()).empty() ||
            (isa<SwapInOp>(swap) && target.lastUser == swap.getWait()));
  }
  // A callee's frame is scratch.
  if (program.isFrame(*use.operand))
    return false;
  Access access = program.getAccess(*use.operand);
  if (wasFetched && (access.writes || access.isOpaque))
    return !overwrites(use, access) && !isMemoryEffectFree(use.op);
  // A callee that also writes may do that first.
  return access.reads &&
         !(isa<CallOpInterface>(use.op) && (access.writes || access.isOpaque));
}

void DataTracker::findReads(const Step &step, const State &state,
                            SmallVectorImpl<ReadWithoutData> &reads) const {
  // The ops inside one step run in an order that we have not looked at.
  auto isWrittenInside = [&](Use use) {
    return use.op != step.op && llvm::any_of(step.uses, [&](Use other) {
             return holders.getOrigins(other.get())
                        .intersects(holders.getOrigins(use.get())) &&
                    program.getAccess(*other.operand).writes;
           });
  };
  for (Use use : step.uses) {
    std::optional<HolderId> id = holders.find(use.get());
    if (!id)
      continue;
    bool isEmpty = state.empty.contains(*id);
    bool wasFetched = isStrict || (isEmpty && state.fetched.contains(*id));
    if ((isEmpty || state.doubtful.contains(*id) || hasGap(use)) &&
        needsData(step, use, wasFetched) && (isStrict || !isWrittenInside(use)))
      reads.push_back({use.op, holders[*id].value,
                       isEmpty ? Cause::NeverWritten : Cause::MaybeUnwritten,
                       lastSwaps.lookup(*id)});
  }

  SmallVector<HolderId> seenByOthers;
  if (auto swap = dyn_cast<SwapInOp>(step.op);
      swap && isWholeView(swap.getSource()))
    seenByOthers = {*holders.find(swap.getSource())};
  if (function.isReturn(step)) {
    seenByOthers = state.outdated.list(0, holders.getNumArguments());
    for (Value result : step.op->getOperands())
      if (std::optional<HolderId> id = holders.find(result))
        seenByOthers.push_back(*id);
  }
  for (HolderId id : seenByOthers)
    if (state.outdated.contains(id))
      reads.push_back({step.op, holders[id].value, Cause::NotWrittenBack,
                       lostWrites.at(id)});
}

SmallVector<ReadWithoutData> DataTracker::findReads() {
  SmallVector<ReadWithoutData> reads;
  std::vector<State> states = function.graph.solve<State>(*this);
  for (auto [node, state] : llvm::zip_equal(function.graph.getNodes(), states))
    for (const Step &step : node.steps) {
      findReads(step, state, reads);
      run(step, state);
    }
  return reads;
}

static SmallVector<ReadWithoutData>
findUnmarkedReads(const Program &program, const Function &function) {
  return llvm::filter_to_vector(DataTracker(program, function).findReads(),
                                [](const ReadWithoutData &read) {
                                  return !read.op->hasAttr(
                                      annotation::undefined);
                                });
}

static LogicalResult refuse(const ReadWithoutData &read) {
  InFlightDiagnostic error = emitError(read.op->getLoc())
                             << "'" << read.op->getName() << "' needs a ";
  if (read.cause == Cause::NotWrittenBack)
    error << "host buffer that is out of date";
  else if (read.cause == Cause::MaybeUnwritten)
    error << "buffer that may hold no data";
  else
    error << "buffer that holds no data";
  error.attachNote(read.buffer.getLoc()) << "the buffer";
  if (read.culprit)
    error.attachNote(read.culprit->getLoc())
        << (read.cause == Cause::NotWrittenBack
                ? "this change to its copy is never swapped out"
                : "this swap writes it");
  return error;
}

LogicalResult verify::checkData(const Program &program,
                                const Function &function) {
  SmallVector<ReadWithoutData> reads = findUnmarkedReads(program, function);
  return reads.empty() ? success() : refuse(reads.front());
}

void stow::markUndefinedReads(ModuleOp module) {
  Program program(module);
  for (const Function *function : program.getFunctions())
    for (const ReadWithoutData &read : findUnmarkedReads(program, *function))
      read.op->setDiscardableAttr(annotation::undefined,
                                  UnitAttr::get(module.getContext()));
}

void stow::markBeforeSwapping(ModuleOp module) {
  module.walk([&](FunctionOpInterface function) {
    function->setDiscardableAttr(annotation::readsMarked,
                                 UnitAttr::get(module.getContext()));
  });

  // The program's own fetches make new values, which it is free to change.
  if (containsSwap(module)) {
    Program program(module);
    for (const Function *function : program.getFunctions()) {
      DataTracker tracker(program, *function);
      function->op->walk([&](SwapInOp swap) {
        if (tracker.isComputedIn(swap.getTarget()))
          swap->setDiscardableAttr(annotation::detached,
                                   UnitAttr::get(module.getContext()));
      });
    }
  }
  markUndefinedReads(module);
}

void stow::unmarkFunctionsWithoutSwaps(ModuleOp module) {
  module.walk([](FunctionOpInterface function) {
    if (containsSwap(function))
      return;
    function->removeDiscardableAttr(annotation::readsMarked);
    function->walk([](Operation *op) {
      op->removeDiscardableAttr(annotation::undefined);
    });
  });
}

bool stow::swapsLoseData(ModuleOp module) {
  if (!containsSwap(module))
    return false;
  Program program(module);
  return llvm::any_of(program.getFunctions(), [&](const Function *function) {
    return function->hasSwaps && !findUnmarkedReads(program, *function).empty();
  });
}
