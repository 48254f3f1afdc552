//===- CheckOwnership.cpp - Finds uses of overwritten bytes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A slot takes its bytes when it is first used. Each value that points into
// those bytes at that moment is *evicted*, and to use it later is an error.

#include "Verify/Checks.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"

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
  HolderId slot;

  /// Among sizes with the same number of bits, what overlaps a range starts
  /// near it.
  std::tuple<unsigned, unsigned, int64_t> getKey() const {
    return {block, llvm::bit_width(uint64_t(end - begin)), begin};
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

  bool join(const State &other) {
    bool grew = false;
    for (IndexSet State::*set :
         {&State::places, &State::aliases, &State::outdated, &State::unused,
          &State::evicted})
      grew |= (this->*set).unite(other.*set);
    return grew;
  }
};

class OwnershipChecker {
public:
  explicit OwnershipChecker(const Holders &holders);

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
  auto getBlock = [&](Value bytes) {
    std::pair<Value, Attribute> key = {bytes, {}};
    if (auto arena = bytes.getDefiningOp<ArenaOp>(); arena && arena.getGlobal())
      key = {{}, arena.getGlobalAttr()};
    else if (auto lane = bytes.getDefiningOp<LaneOp>())
      key = {lane.getLanes(), TypeAttr::get(lane.getType())};
    return blocks.try_emplace(key, blocks.size()).first->second;
  };
  for (HolderId id : llvm::seq(holders.size())) {
    SlotOp slot = getSlot(id);
    if (!slot)
      continue;
    if (int64_t size = slot.getByteSize())
      for (int64_t offset : slot.getOffsets())
        places.push_back(
            {getBlock(slot.getArena()), offset, offset + size, id});
    if (SlotOp outer = getEnclosingSlot(slot))
      enclosingSlots[id].insert(*holders.find(outer));
  }
  llvm::stable_sort(places, [](const Place &a, const Place &b) {
    return a.getKey() < b.getKey();
  });
}

OwnershipChecker::OwnershipChecker(const Holders &holders)
    : holders(holders), placesOf(holders.size()),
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
                                          std::tuple(place.block, width, begin);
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

void OwnershipChecker::forget(HolderId id, State &state) {
  if (getSlot(id))
    state.places.subtract(placesOf[id]);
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
  for (unsigned number : placesOf[id].list()) {
    const Place &own = places[number];
    // Tells whether `holder`, which may point into `place`, is evicted.
    auto evict = [&](HolderId holder, const Place &place) {
      bool isSameBuffer = place.slot == id && slot.getAvoided().empty() &&
                          !state.outdated.contains(holder);
      // An avoided value is safe only if the slot can tell where it points.
      if (place.end <= own.begin || isSameBuffer ||
          (place.begin == own.begin && isAvoided(holder)) ||
          mayShareBytes(slot, getSlot(place.slot)))
        return false;
      forget(holder, state);
      state.evicted.insert(holder);
      evictions[holder] = {getSlot(place.slot), slot, writer};
      return true;
    };
    for (auto [begin, end] : findNearPlaces(own)) {
      for (unsigned other : state.places.list(begin, end))
        evict(places[other].slot, places[other]);
      for (HolderId alias : state.aliases.list())
        for (unsigned other : placesOf[alias].list(begin, end))
          if (evict(alias, places[other]))
            break;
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
          << role << ": " << slot.getByteSize() << " bytes at offset "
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

LogicalResult verify::checkOwnership(const Function &function) {
  OwnershipChecker checker(*function.holders);
  if (checker.hasPlaces())
    function.graph.solve<State>(checker);
  return failure(checker.failed);
}
