//===- FrameProblems.cpp - From lifetimes to offsets ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "Dialect/ValueKinds.h"
#include "Planning/Offsets/Coverage.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace stow;
using offsets::Rectangle;

namespace {
class FrameSolver {
public:
  FrameSolver(FunctionAnalysis &analysis, ArrayRef<Pool> pools,
              const PlannerOptions &options, const PlanObserver &observer,
              FunctionPlan &plan)
      : analysis(analysis), pools(pools), options(options), observer(observer),
        plan(plan), spans(plan.buffers.size()), orderings(plan.buffers.size()),
        rowsOf(plan.buffers.size()), coalesced(plan.frames.size()) {}

  LogicalResult run();

private:
  void extendUnions();
  void findDeaths();
  LogicalResult sizeLanes(SiteId id);
  offsets::Buffer makeRow(ArrayRef<SlotCopy> copies);
  void addRows(const FramePlan &frame, offsets::Problem &problem);
  void addStreamOrder(offsets::Problem &problem);
  SmallVector<SiteId> findLenders(const FramePlan &frame);
  SmallVector<Donor> findDonors(const FramePlan &frame);
  void keepOutOfBins(const FramePlan &frame, offsets::Problem &problem);
  llvm::Expected<offsets::Solution>
  findOffsets(const FramePlan &frame, const offsets::Problem &problem);
  LogicalResult diagnose(const FramePlan &frame, llvm::Error error);
  LogicalResult solve(FramePlan &frame);

  FunctionAnalysis &analysis;
  ArrayRef<Pool> pools;
  const PlannerOptions &options;
  const PlanObserver &observer;
  FunctionPlan &plan;
  // By buffer.
  std::vector<SpanSet> spans;
  std::vector<Ordering> orderings;
  std::vector<Rows> rowsOf;
  // By frame.
  std::vector<std::vector<SlotGroup>> coalesced;
  /// For each row of the current problem, a buffer that it stands for.
  std::vector<SiteId> siteOfRow;
};
} // namespace

/// A union's member may read what another wrote, so all live as long as any.
void FrameSolver::extendUnions() {
  llvm::MapVector<Attribute, SmallVector<SiteId>> unions;
  for (auto [id, buffer] : llvm::enumerate(plan.buffers))
    if (auto membership = getAnnotation<ArrayAttr>(buffer, annotation::unionOf))
      unions[membership[0]].push_back(id);
  for (ArrayRef<SiteId> members : llvm::make_second_range(unions)) {
    SpanSet all;
    Ordering ordering;
    for (SiteId id : members) {
      all.merge(spans[id]);
      ordering.merge(orderings[id]);
    }
    Span hull = all.getHull();
    if (auto loop = analysis.timeline.getOutermostLoop(hull.end, hull.begin))
      hull.end = loop->end;
    for (SiteId id : members) {
      spans[id].add(hull);
      orderings[id] = ordering;
    }
  }
}

void FrameSolver::findDeaths() {
  std::vector<int64_t> groupEnds(plan.buffers.size());
  for (const auto &groups : coalesced)
    for (ArrayRef<SlotCopy> group : groups) {
      int64_t end = 0;
      for (SiteId id : llvm::make_first_range(group))
        end = std::max(end, spans[id].getHull().end);
      for (SiteId id : llvm::make_first_range(group))
        groupEnds[id] = std::max(groupEnds[id], end);
    }
  for (auto [id, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.placement != BufferPlan::Placement::Slot)
      continue;
    buffer.alive = spans[id].getHull();
    ArrayRef<Span> parts = spans[id].getSpans();
    for (auto [before, after] : llvm::zip(parts, parts.drop_front()))
      buffer.idle.push_back({before.end + 1, after.begin - 1});
    Operation *last = analysis.timeline.getOpEndingAt(buffer.alive.end);
    if (last && !last->hasTrait<OpTrait::IsTerminator>() &&
        groupEnds[id] <= buffer.alive.end &&
        !analysis.lifetimes.isConcurrent() &&
        pools[buffer.pool].name != annotation::hostPool &&
        !getAnnotation<StringAttr>(buffer, annotation::lifelong) &&
        !getAnnotation<StringAttr>(buffer, annotation::overlap))
      buffer.diesAfter = last;
  }
}

LogicalResult FrameSolver::sizeLanes(SiteId id) {
  BufferPlan &lanes = plan.buffers[id];
  const FramePlan &lane = plan.frames[lanes.site.index];
  lanes.alignment = lane.alignment;
  lanes.size = llvm::checkedMul(
      lane.size, std::max<int64_t>(
                     *analysis.getBounds().getLargestTripCount(lane.loop), 1));
  if (!lanes.size)
    return lane.loop->emitError(
        "the scratch of all iterations overflows 64 bits");
  for (SiteId member : lane.buffers)
    orderings[id].merge(orderings[member]);
  if (orderings[id].outlivesTrip)
    if (auto loop = analysis.timeline.getOutermostLoop(lanes.alive.begin))
      spans[id].add(*loop);
  return success();
}

/// One row for offsets of slots that differ only in their lifetimes.
offsets::Buffer FrameSolver::makeRow(ArrayRef<SlotCopy> copies) {
  SmallVector<Span> alive;
  for (SiteId id : llvm::make_first_range(copies))
    llvm::append_range(alive, spans[id].getSpans());
  alive = joinSpans(std::move(alive));

  const BufferPlan &buffer = plan.buffers[copies.front().first];
  offsets::Buffer row;
  row.lower = alive.front().begin;
  row.upper = alive.back().end + 1;
  ArrayRef<Span> parts = alive;
  for (auto [before, after] : llvm::zip(parts, parts.drop_front()))
    row.gaps.push_back({before.end + 1, after.begin});
  row.size = *buffer.size;
  row.alignment = buffer.alignment;
  if (auto offset = getAnnotation<IntegerAttr>(buffer, annotation::offset))
    row.fixedOffset = offset.getInt();
  if (auto kind = getAnnotation<StringAttr>(buffer, annotation::lifelong))
    row.lifelong = llvm::StringSwitch<offsets::Lifelong>(kind)
                       .Case("start", offsets::Lifelong::Start)
                       .Case("end", offsets::Lifelong::End)
                       .Default(offsets::Lifelong::All);
  return row;
}

/// Adds the frame's slots, and a union for each group that takes one offset.
void FrameSolver::addRows(const FramePlan &frame, offsets::Problem &problem) {
  ArrayRef<SlotGroup> groups = coalesced[&frame - plan.frames.data()];
  DenseMap<SlotCopy, size_t> groupOf;
  for (auto [index, group] : llvm::enumerate(groups))
    for (SlotCopy copy : group)
      groupOf[copy] = index;

  // A group may have thousands of members, so those of one size share a row,
  // unless each needs clocks of its own.
  std::vector<SlotGroup> rows;
  DenseMap<std::tuple<size_t, int64_t, int64_t>, offsets::BufferId> sharedRows;
  std::vector<offsets::Union> unions(groups.size());
  for (SiteId id : frame.buffers) {
    const BufferPlan &buffer = plan.buffers[id];
    for (unsigned copy : llvm::seq(buffer.avoided.size() + 1)) {
      offsets::BufferId row = rows.size();
      auto group = groupOf.find({id, copy});
      if (group != groupOf.end() && !analysis.lifetimes.isConcurrent())
        row = sharedRows
                  .try_emplace({group->second, *buffer.size, buffer.alignment},
                               row)
                  .first->second;
      if (row == rows.size()) {
        rows.emplace_back();
        if (group != groupOf.end())
          unions[group->second].members.push_back({row});
      }
      rows[row].emplace_back(id, copy);
      rowsOf[id].push_back(row);
    }
  }

  siteOfRow.clear();
  for (auto [index, copies] : llvm::enumerate(rows)) {
    problem.buffers.push_back(makeRow(copies));
    problem.buffers.back().name = "buffer" + std::to_string(index);
    siteOfRow.push_back(copies.front().first);
  }
  for (offsets::Union &shared : unions)
    if (shared.members.size() > 1)
      problem.unions.push_back(std::move(shared));
}

void FrameSolver::addStreamOrder(offsets::Problem &problem) {
  size_t width = 0;
  for (SiteId id : siteOfRow)
    width = std::max(width, orderings[id].done.size());
  offsets::StreamOrder &order = problem.order;
  order.numStreams = width;
  for (SiteId id : siteOfRow) {
    // What is never accessed comes both before and after everything.
    Clock ready = orderings[id].ready.value_or(Clock(width, INT32_MAX));
    Clock done = orderings[id].done;
    ready.resize(width);
    done.resize(width);
    llvm::append_range(order.ready, ready);
    llvm::append_range(order.done, done);
  }
}

/// The results that can hold temporaries until they are first used.
SmallVector<SiteId> FrameSolver::findLenders(const FramePlan &frame) {
  SmallVector<SiteId> lenders;
  // Making results early is free only if the heap is highest at the end.
  if (!plan.heap[frame.pool].onlyGrows)
    return lenders;
  for (auto [id, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.placement != BufferPlan::Placement::Result ||
        buffer.pool != frame.pool || !buffer.size)
      continue;

    const Site &site = buffer.site;
    const Fate &fate = analysis.getFate(site);
    if (site.kind == Site::Kind::Allocation &&
        site.op->getDiscardableAttrs().empty() && !fate.freed &&
        cast<MemRefType>(site.type).getLayout().isIdentity())
      lenders.push_back(id);
  }
  return lenders;
}

SmallVector<Donor> FrameSolver::findDonors(const FramePlan &frame) {
  SmallVector<Donor> donors;
  FunctionOpInterface function = plan.function;
  DataLayout layout = DataLayout::closest(function);
  for (auto [index, argument] : llvm::enumerate(function.getArguments())) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !isDonated(function, index) ||
        function.getArgAttr(index, annotation::pool) ||
        !type.hasStaticShape() || !type.getLayout().isIdentity() ||
        type.getMemorySpace() != pools[frame.pool].space ||
        findDevicePool(pools, type.getMemorySpace()) != frame.pool)
      continue;
    // An argument that nothing uses has no holder.
    std::optional<HolderId> holder = analysis.flow.findHolder(argument);
    Fate fate = holder ? analysis.lifetimes.getFate(*holder) : Fate();
    int64_t size =
        getByteSize(type, layout).value_or(0) - (frame.alignment - 1);
    if (size <= 0 || fate.escape || fate.returned || fate.freed ||
        (!holder && !argument.use_empty()))
      continue;
    // It is free once the op of the body that holds its last use is over.
    int64_t freeFrom = 0;
    if (!fate.alive.empty()) {
      int64_t last = fate.alive.getHull().end;
      for (Operation *op = nullptr;
           !op || op->getParentOp() != function.getOperation(); ++last)
        op = analysis.timeline.getOpEndingAt(last);
      freeFrom = last;
    }
    donors.push_back({argument, frame.pool, size, frame.alignment, freeFrom});
  }
  return donors;
}

/// A slot's offsets lie in one block, and constraints speak of the arena. An
/// idle tail keeps such buffers out of all bins.
void FrameSolver::keepOutOfBins(const FramePlan &frame,
                                offsets::Problem &problem) {
  for (SiteId id : frame.buffers) {
    const BufferPlan &buffer = plan.buffers[id];
    if (buffer.avoided.empty() && !hasAddressConstraint(buffer.site) &&
        !getAnnotation<StringAttr>(buffer, annotation::lifelong))
      continue;
    for (offsets::BufferId index : rowsOf[id]) {
      offsets::Buffer &row = problem.buffers[index];
      int64_t end = analysis.timeline.getNumTicks() + 1;
      if (row.upper == end)
        continue;
      if (row.lifelong == offsets::Lifelong::None ||
          row.lifelong == offsets::Lifelong::Start)
        row.gaps.push_back({row.upper, end});
      row.upper = end;
    }
  }
}

/// Finds the frame's peak load, and when it and the lent results are fullest.
static void findPeaks(const offsets::Problem &problem,
                      const offsets::Plan &solution, FramePlan &frame) {
  // The bins follow the arena, so that all are measured together.
  SmallVector<uint64_t> starts = {uint64_t(frame.size)};
  std::vector<Rectangle> inArena, all;
  for (const offsets::Bin &bin : problem.bins) {
    uint64_t start = starts.back();
    starts.push_back(llvm::SaturatingAdd<uint64_t>(start, bin.size));
    if (bin.freeFrom == offsets::Bin().freeFrom)
      all.push_back({bin.freeUntil, INT64_MAX, start, starts.back()});
  }
  for (auto [id, row] : llvm::enumerate(problem.buffers)) {
    offsets::BinId bin = solution.binOf(id);
    bool isInArena = bin == offsets::mainArena;
    uint64_t begin = solution.offsets[id] + (isInArena ? 0 : starts[bin]);
    uint64_t end = std::min(begin + llvm::alignTo(row.size, row.alignment),
                            starts[isInArena ? 0 : bin + 1]);
    int64_t lower = row.lower;
    auto addUntil = [&](int64_t upper) {
      all.push_back({lower, upper, begin, end});
      if (isInArena)
        inArena.push_back(all.back());
    };
    for (const offsets::Gap &gap : row.gaps) {
      addUntil(gap.lower);
      lower = gap.upper;
    }
    addUntil(row.upper);
  }
  offsets::Coverage peak = findPeakCoverage(inArena);
  frame.peakLoad = peak.bytes;
  frame.peakTick = (problem.bins.empty() ? peak : findPeakCoverage(all)).time;
}

LogicalResult FrameSolver::diagnose(const FramePlan &frame, llvm::Error error) {
  InFlightDiagnostic diagnostic = emitError(plan.function.getLoc())
                                  << "cannot place the buffers of pool "
                                  << pools[frame.pool].name << ": ";
  llvm::handleAllErrors(
      std::move(error),
      [&](const offsets::ProblemError &problem) {
        diagnostic << problem.message();
        for (offsets::BufferId row : ArrayRef(problem.buffers).take_front(8))
          diagnostic.attachNote(plan.buffers[siteOfRow[row]].site.op->getLoc())
              << "this is buffer" << row;
      },
      [&](const llvm::ErrorInfoBase &other) { diagnostic << other.message(); });
  return diagnostic;
}

llvm::Expected<offsets::Solution>
FrameSolver::findOffsets(const FramePlan &frame,
                         const offsets::Problem &problem) {
  const Pool &pool = pools[frame.pool];
  offsets::SolverOptions solverOptions;
  solverOptions.effort = options.effort;
  llvm::Expected<offsets::Solution> solution =
      offsets::solve(problem, solverOptions);
  if (solution && plan.isAbsolute(frame) && pool.capacity) {
    // A search for one height prunes more than a search for the lowest.
    int64_t room = *pool.capacity - plan.getTotal(frame.pool);
    if (solution->lowerBound <= room && room < solution->height) {
      solverOptions.capacity = room;
      // A plan that does not fit stays the same whatever the capacity, so that
      // its size is a budget that works.
      llvm::Expected<offsets::Solution> second =
          offsets::solve(problem, solverOptions);
      if (second && second->height > room)
        solution->lowerBound =
            std::max(solution->lowerBound, second->lowerBound);
      else
        solution = std::move(second);
    }
  }
  return solution;
}

LogicalResult FrameSolver::solve(FramePlan &frame) {
  const Pool &pool = pools[frame.pool];
  offsets::Problem problem;
  for (SiteId id : frame.buffers) {
    if (plan.buffers[id].site.kind == Site::Kind::Lanes &&
        failed(sizeLanes(id)))
      return failure();
    frame.alignment = std::max(frame.alignment, plan.buffers[id].alignment);
  }
  addRows(frame, problem);
  if (failed(addAddressConstraints(plan, frame, rowsOf, problem)))
    return failure();
  if (analysis.lifetimes.isConcurrent())
    addStreamOrder(problem);
  problem.sizeRule = pool.sizeRule;
  if (plan.isAbsolute(frame))
    problem.reserved = pool.reserved;
  SmallVector<SiteId> lenders;
  SmallVector<Donor> donors;
  if (plan.isAbsolute(frame) && !analysis.lifetimes.isConcurrent() &&
      plan.function.getFunctionBody().hasOneBlock()) {
    lenders = findLenders(frame);
    donors = findDonors(frame);
  }
  if (!lenders.empty() || !donors.empty())
    keepOutOfBins(frame, problem);
  for (SiteId id : lenders)
    problem.bins.push_back(
        {*plan.buffers[id].size,
         analysis.getFate(plan.buffers[id].site).alive.getHull().begin,
         frame.alignment});
  llvm::Expected<offsets::Solution> solution = findOffsets(frame, problem);
  // Donated arguments are touched only if that makes the arena smaller.
  if (solution && solution->height > 0 && !donors.empty()) {
    for (const Donor &donor : donors)
      problem.bins.push_back({donor.size,
                              analysis.timeline.getNumTicks(),
                              donor.alignment,
                              {},
                              donor.freeFrom});
    llvm::Expected<offsets::Solution> second = findOffsets(frame, problem);
    if (!second || second->height < solution->height)
      solution = std::move(second);
    else
      solution->lowerBound = second->lowerBound;
  }
  if (observer.onProblem && frame.isScratch())
    observer.onProblem(plan.function, pool, problem);
  if (!solution)
    return diagnose(frame, solution.takeError());

  frame.size = solution->height;
  frame.lowerBound = solution->lowerBound;
  DenseMap<offsets::BinId, unsigned> usedDonors;
  for (SiteId id : frame.buffers) {
    BufferPlan &buffer = plan.buffers[id];
    for (offsets::BufferId row : rowsOf[id])
      buffer.offsets.push_back(solution->offsets[row]);
    offsets::BinId bin = solution->binOf(rowsOf[id].front());
    if (bin >= offsets::BinId(lenders.size())) {
      auto [entry, isNew] = usedDonors.try_emplace(bin, plan.donors.size());
      if (isNew)
        plan.donors.push_back(donors[bin - lenders.size()]);
      buffer.donor = entry->second;
      continue;
    }
    if (bin != offsets::mainArena) {
      BufferPlan &result = plan.buffers[lenders[bin]];
      buffer.lender = lenders[bin];
      result.isLent = true;
      result.alignment = std::max(result.alignment, buffer.alignment);
      continue;
    }
    // The height leaves out empty buffers, whose offsets must be inside too.
    for (int64_t offset : buffer.offsets)
      frame.size = std::max(frame.size, offset + *buffer.size);
  }
  if (frame.kind == FramePlan::Kind::Lane)
    frame.size = llvm::alignTo(frame.size, frame.alignment);
  findPeaks(problem, *solution, frame);
  return success();
}

LogicalResult FrameSolver::run() {
  std::vector<SlotGroup> groups = coalesceSlots(analysis, plan);
  rotateSlots(analysis, plan, groups);
  for (SlotGroup &group : groups)
    coalesced[plan.buffers[group.front().first].frame].push_back(
        std::move(group));

  for (auto [id, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.site.kind == Site::Kind::Lanes) {
      spans[id].add(analysis.timeline.getSpan(buffer.site.op));
    } else if (buffer.placement == BufferPlan::Placement::Slot) {
      spans[id] = getAliveSpans(analysis, buffer);
      orderings[id] = analysis.getFate(buffer.site).ordering;
    }
  }
  if (failed(checkAddressConstraints(plan)))
    return failure();
  extendUnions();
  findDeaths();

  // A lane's size is needed for the frame round it, so inner ones go first.
  auto order = llvm::to_vector(llvm::make_pointer_range(plan.frames));
  auto getEnd = [&](const FramePlan *frame) {
    return frame->loop ? analysis.timeline.getSpan(frame->loop).end : INT64_MAX;
  };
  llvm::stable_sort(order, [&](const FramePlan *a, const FramePlan *b) {
    return getEnd(a) < getEnd(b);
  });
  return success(llvm::all_of(
      order, [&](FramePlan *frame) { return succeeded(solve(*frame)); }));
}

LogicalResult stow::solveFrames(FunctionAnalysis &analysis,
                                ArrayRef<Pool> pools,
                                const PlannerOptions &options,
                                const PlanObserver &observer,
                                FunctionPlan &plan) {
  return FrameSolver(analysis, pools, options, observer, plan).run();
}
