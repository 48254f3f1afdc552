//===- CheckOwnership.cpp - Finds uses of overwritten bytes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A slot takes its bytes when it is first used. Each value that points into
// those bytes at that moment is *evicted*, and to use it later is an error.

#include "Verify/Checks.h"
#include "Verify/Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

static Attribute getUnion(SlotOp slot) {
  auto membership = slot->getAttrOfType<ArrayAttr>(annotation::unionOf);
  return membership ? membership[0] : Attribute();
}

bool verify::mayShareBytes(SlotOp a, SlotOp b) {
  Attribute overlap = a->getAttr(annotation::overlap);
  return a != b && ((getUnion(a) && getUnion(a) == getUnion(b)) ||
                    (overlap && overlap == b->getAttr(annotation::overlap)));
}

SlotOp verify::getEnclosingSlot(SlotOp slot) {
  Value bytes = slot.getArena();
  while (auto lane = bytes.getDefiningOp<LaneOp>())
    bytes = lane.getLanes();
  return bytes.getDefiningOp<SlotOp>();
}

namespace {
/// The bytes at one offset of a slot.
struct Place {
  /// Numbers the block of bytes out of which the slot is carved.
  unsigned block;
  int64_t begin, end;
  HolderId slot = 0;
  /// The number of the next place with other bytes.
  unsigned nextOther = 0;

  /// Among sizes with the same number of bits, what overlaps a range starts
  /// near it.
  std::tuple<unsigned, unsigned, int64_t, int64_t> getKey() const {
    return {block, llvm::bit_width(uint64_t(end - begin)), begin, end};
  }
};

/// The numbers of some places, from the first to one past the last.
using PlaceRanges = SmallVector<std::pair<unsigned, unsigned>>;

/// What holds on some path to a point of the function.
struct State {
  /// The places of the slots that have taken their bytes and still have them.
  IndexSet places;
  /// The other holders that still point into slots.
  IndexSet aliases;
  /// The aliases whose slot has run again since they got its buffer.
  IndexSet outdated;
  /// The slots that have not taken their bytes yet.
  IndexSet unused;
  IndexSet evicted;
  /// The places of the slots among those.
  IndexSet lostPlaces;

  bool join(const State &other) {
    bool grew = false;
    for (IndexSet State::*set :
         {&State::places, &State::aliases, &State::outdated, &State::unused,
          &State::evicted, &State::lostPlaces})
      grew |= (this->*set).unite(other.*set);
    return grew;
  }
};

class OwnershipChecker {
public:
  OwnershipChecker(const Holders &holders, const Pools &pools);

  void checkBypass(const Program &program, Use use);

  void run(const Step &step, State &state);
  void run(const Edge &edge, State &state);

  bool hasPlaces() const { return !places.empty(); }
  bool failed = false;

private:
  /// How a holder lost its bytes.
  struct Eviction {
    SlotOp victim, intruder;
    Operation *writer = nullptr;
  };

  SlotOp getSlot(HolderId id) const {
    return holders[id].value.getDefiningOp<SlotOp>();
  }
  void findPlaces();
  PlaceRanges findNearPlaces(const Place &place) const;

  void take(HolderId id, Operation *writer, State &state);
  void touch(HolderId id, Operation *op, State &state);
  void check(HolderId id, Operation *op, State &state);
  void forget(HolderId id, State &state);
  void move(ArrayRef<Move> moves, ArrayRef<HolderId> dead, Operation *op,
            State &state);
  void runSlot(HolderId id, State &state);

  const Holders &holders;
  const Pools &pools;
  /// The holders out of which slots are carved, and their blocks.
  IndexSet carved;
  DenseMap<HolderId, unsigned> blockOf;
  /// In the order of their keys.
  std::vector<Place> places;
  // By holder.
  std::vector<IndexSet> placesOf, enclosingSlots;
  /// The latest, since an earlier one that mattered would have been reported.
  std::vector<Eviction> evictions;
};
} // namespace

void OwnershipChecker::findPlaces() {
  // Arenas in one global, and lanes of one operand, are the same bytes.
  DenseMap<std::pair<Value, Attribute>, unsigned> blocks;
  auto getKey = [](Value bytes) -> std::pair<Value, Attribute> {
    if (auto arena = bytes.getDefiningOp<ArenaOp>(); arena && arena.getGlobal())
      return {{}, arena.getGlobalAttr()};
    if (auto global = bytes.getDefiningOp<memref::GetGlobalOp>())
      return {{}, global.getNameAttr()};
    if (auto lane = bytes.getDefiningOp<LaneOp>())
      return {lane.getLanes(), TypeAttr::get(lane.getType())};
    return {bytes, {}};
  };
  for (HolderId id : llvm::seq(holders.size())) {
    SlotOp slot = getSlot(id);
    if (!slot)
      continue;
    unsigned block = blocks.try_emplace(getKey(slot.getArena()), blocks.size())
                         .first->second;
    if (int64_t size = pools.getFootprint(slot))
      for (int64_t offset : slot.getOffsets())
        places.push_back({block, offset, offset + size, id});
    if (SlotOp outer = getEnclosingSlot(slot))
      enclosingSlots[id].insert(*holders.find(outer));
  }
  llvm::stable_sort(places, [](const Place &a, const Place &b) {
    return a.getKey() < b.getKey();
  });
  for (unsigned next = places.size(); next > 0; --next)
    places[next - 1].nextOther =
        next < places.size() &&
                places[next - 1].getKey() == places[next].getKey()
            ? places[next].nextOther
            : next;
  for (HolderId id : llvm::seq(holders.size()))
    if (auto block = blocks.find(getKey(holders[id].value));
        block != blocks.end()) {
      carved.insert(id);
      blockOf[id] = block->second;
    }
}

OwnershipChecker::OwnershipChecker(const Holders &holders, const Pools &pools)
    : holders(holders), pools(pools), placesOf(holders.size()),
      enclosingSlots(holders.size()), evictions(holders.size()) {
  findPlaces();
  for (auto [number, place] : llvm::enumerate(places))
    placesOf[place.slot].insert(number);
  holders.spread(placesOf);
  holders.spread(enclosingSlots);
}

/// All places that overlap `place`, and some that end just before it.
PlaceRanges OwnershipChecker::findNearPlaces(const Place &place) const {
  auto seek = [&](unsigned width, int64_t begin) -> unsigned {
    return llvm::partition_point(places,
                                 [&](const Place &other) {
                                   return other.getKey() <
                                          std::tuple(place.block, width, begin,
                                                     INT64_MIN);
                                 }) -
           places.begin();
  };
  PlaceRanges ranges;
  for (unsigned first = seek(0, 0);
       first < places.size() && places[first].block == place.block;) {
    unsigned width = std::get<1>(places[first].getKey());
    unsigned begin = seek(width, place.begin - int64_t(llvm::maxUIntN(width)));
    if (unsigned end = seek(width, place.end); begin < end)
      ranges.emplace_back(begin, end);
    first = seek(width + 1, 0);
  }
  return ranges;
}

/// Only the uses of slots tell when bytes change hands.
void OwnershipChecker::checkBypass(const Program &program, Use use) {
  if (!holders.getOrigins(use.get()).intersects(carved))
    return;
  if (Access access = program.getAccess(*use.operand);
      !access.reads && !access.writes && !isa<CallOpInterface>(use.op))
    return;
  IndexSet reached = holders.getOrigins(use.get());
  reached.intersect(carved);
  for (HolderId id : reached.list()) {
    ByteRange range{0, INT64_MAX, /*isExact=*/false};
    if (holders.find(use.get()) == id)
      range = getByteRange(use.get()).value_or(range);
    for (auto [begin, end] :
         findNearPlaces({blockOf.at(id), range.begin, range.end}))
      for (const Place &place : ArrayRef(places).slice(begin, end - begin))
        if (place.end > range.begin && !std::exchange(failed, true))
          (emitError(use.op->getLoc())
           << "'" << use.op->getName()
           << "' may reach the bytes of a slot other than through a slot")
                  .attachNote(getSlot(place.slot).getLoc())
              << "the slot";
  }
}

void OwnershipChecker::forget(HolderId id, State &state) {
  if (getSlot(id)) {
    state.places.subtract(placesOf[id]);
    state.lostPlaces.subtract(placesOf[id]);
  }
  for (IndexSet *set :
       {&state.aliases, &state.outdated, &state.unused, &state.evicted})
    set->erase(id);
}

/// The slot's latest buffer takes its bytes from all others.
void OwnershipChecker::take(HolderId id, Operation *writer, State &state) {
  SlotOp slot = getSlot(id);
  auto isAvoided = [&](HolderId other) {
    return llvm::any_of(slot.getAvoided(), [&](Value value) {
      return holders.find(value) == other;
    });
  };
  // What is evicted on one path need not be evicted again on another.
  state.aliases.subtract(state.evicted);
  state.places.subtract(state.lostPlaces);
  for (unsigned number : placesOf[id].list()) {
    const Place &own = places[number];
    // Evicts `holder` if it may point into one of these places.
    auto evict = [&](HolderId holder, unsigned begin, unsigned end) {
      while ((begin = placesOf[holder].findFrom(begin)) < end) {
        const Place &place = places[begin++];
        bool isSameBuffer = place.slot == id && slot.getAvoided().empty() &&
                            !state.outdated.contains(holder);
        // An avoided value is safe only if the slot can tell where it points.
        if (place.end <= own.begin ||
            (place.begin == own.begin && isAvoided(holder))) {
          begin = place.nextOther;
        } else if (!isSameBuffer && !mayShareBytes(slot, getSlot(place.slot))) {
          forget(holder, state);
          state.evicted.insert(holder);
          if (holder == place.slot)
            state.lostPlaces.unite(placesOf[holder]);
          evictions[holder] = {getSlot(place.slot), slot, writer};
          return;
        }
      }
    };
    for (auto [begin, end] : findNearPlaces(own)) {
      for (unsigned other : state.places.list(begin, end))
        evict(places[other].slot, other, other + 1);
      for (HolderId alias : state.aliases.list())
        evict(alias, begin, end);
    }
  }
  state.places.unite(placesOf[id]);
}

void OwnershipChecker::touch(HolderId id, Operation *op, State &state) {
  if (!state.unused.contains(id))
    return;
  state.unused.erase(id);
  take(id, op, state);
}

void OwnershipChecker::check(HolderId id, Operation *op, State &state) {
  if (state.evicted.contains(id) && !std::exchange(failed, true)) {
    auto [victim, intruder, writer] = evictions[id];
    InFlightDiagnostic error =
        emitError(op->getLoc())
        << "'" << op->getName()
        << "' uses a buffer whose bytes another has taken";
    auto describe = [&](SlotOp slot, StringRef role) {
      error.attachNote(slot.getLoc())
          << role << ": " << pools.getFootprint(slot) << " bytes at offset "
          << slot.getOffsets();
    };
    describe(victim, "the buffer");
    describe(intruder,
             victim == intruder ? "the other, from a later trip" : "the other");
    error.attachNote(writer->getLoc())
        << "'" << writer->getName() << "' takes the bytes here";
  }
  // A use of a slot is a use of what it was carved from.
  for (HolderId outer : enclosingSlots[id].list()) {
    touch(outer, op, state);
    check(outer, op, state);
  }
}

/// Assigns all targets at once. `op` is blamed for the bytes that this takes.
void OwnershipChecker::move(ArrayRef<Move> moves, ArrayRef<HolderId> dead,
                            Operation *op, State &state) {
  for (const Move &move : moves)
    for (HolderId source : move.sources)
      touch(source, op ? op : holders[source].value.getDefiningOp(), state);

  struct Arrival {
    bool points = false, isOutdated = false;
    std::optional<Eviction> eviction;
  };
  SmallVector<Arrival> arrivals(moves.size());
  for (auto [move, arrival] : llvm::zip_equal(moves, arrivals))
    for (HolderId source : move.sources) {
      arrival.points |= !placesOf[source].empty();
      arrival.isOutdated |= state.outdated.contains(source);
      if (state.evicted.contains(source))
        arrival.eviction = evictions[source];
    }

  for (HolderId id : dead)
    forget(id, state);
  for (auto [move, arrival] : llvm::zip_equal(moves, arrivals)) {
    forget(move.target, state);
    if (holders[move.target].value.use_empty())
      continue;
    if (arrival.eviction) {
      state.evicted.insert(move.target);
      evictions[move.target] = *arrival.eviction;
    } else if (arrival.points) {
      state.aliases.insert(move.target);
      state.outdated.set(move.target, arrival.isOutdated);
    }
  }
}

void OwnershipChecker::runSlot(HolderId id, State &state) {
  forget(id, state);
  SlotOp slot = getSlot(id);
  // A slot with several offsets takes its bytes when it chooses among them.
  if (!slot.getAvoided().empty())
    return take(id, slot, state);
  state.unused.insert(id);
  for (HolderId alias : state.aliases.list())
    if (holders[alias].origins.contains(id))
      state.outdated.insert(alias);
}

void OwnershipChecker::run(const Step &step, State &state) {
  if (auto slot = dyn_cast<SlotOp>(step.op)) {
    runSlot(*holders.find(slot), state);
    return move({}, holders.getDead(step), slot, state);
  }
  for (Use use : step.uses)
    if (std::optional<HolderId> id = holders.find(use.get()))
      touch(*id, use.op, state);
  for (Use use : step.uses)
    if (std::optional<HolderId> id = holders.find(use.get()))
      check(*id, use.op, state);
  move(holders.getMoves(step), holders.getDead(step), step.op, state);
}

void OwnershipChecker::run(const Edge &edge, State &state) {
  move(holders.getMoves(edge), holders.getDead(edge), edge.terminator, state);
}

/// Whether the use gives a callee a frame that another operand points into.
static bool sharesFrame(const Program &program, const Function &function,
                        Use use) {
  return program.isFrame(*use.operand) &&
         llvm::any_of(use.op->getOpOperands(), [&](OpOperand &other) {
           return &other != use.operand &&
                  mayOverlap(function, use.get(), other.get());
         });
}

LogicalResult verify::checkOwnership(const Program &program,
                                     const Function &function,
                                     const Pools &pools) {
  OwnershipChecker checker(*function.holders, pools);
  if (checker.hasPlaces())
    function.graph.solve<State>(checker);
  function.graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses) {
      checker.checkBypass(program, use);
      if (sharesFrame(program, function, use) &&
          !std::exchange(checker.failed, true))
        emitError(use.op->getLoc(),
                  "the callee's frame may overlap another argument");
    }
  });
  return failure(checker.failed);
}
