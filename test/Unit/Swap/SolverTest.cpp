//===- SolverTest.cpp - Tests of the swap solver --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Swap/Solver.h"

#include "BruteForce.h"
#include "Planning/Offsets/Random.h"
#include "Planning/Swap/Checker.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

using namespace stow;
using namespace stow::swaps;

using Kind = Event::Kind;

static constexpr Bytes mebibyte = 1 << 20, gibibyte = 1 << 30;

/// Each step takes a second, and the link moves a byte a second.
static Problem makeProblem(size_t numSteps, Bytes capacity) {
  return {std::vector<Step>(numSteps, {1}), {}, {1, 1, 0}, capacity};
}

/// A buffer that is written at the first of `steps`, and read at the others.
static Buffer &addBuffer(Problem &problem, Bytes size,
                         const std::vector<StepId> &steps) {
  Buffer &buffer = problem.buffers.emplace_back(Buffer{size, size});
  for (StepId step : steps)
    buffer.uses.push_back({step, step != steps.front(), step == steps.front()});
  return buffer;
}

/// Solves, and holds the schedule's own figures to an independent replay.
static Schedule solveChecked(const Problem &problem,
                             const SolverOptions &options = {}) {
  Schedule schedule = solve(problem, options);
  llvm::Expected<Replay> replayed = replay(problem, schedule.events);
  if (!replayed) {
    ADD_FAILURE() << toString(replayed.takeError());
    return schedule;
  }
  EXPECT_DOUBLE_EQ(replayed->seconds, schedule.seconds);
  EXPECT_LE(replayed->peak, schedule.peak);
  return schedule;
}

static std::vector<StepId> getPositions(const Schedule &schedule, Kind kind) {
  std::vector<StepId> positions;
  for (const Event &event : schedule.events)
    if (event.kind == kind)
      positions.push_back(event.position);
  return positions;
}

static SolverOptions getGreedy() {
  SolverOptions options;
  options.isGreedy = true;
  return options;
}

static Bytes getLeastCapacity(const Problem &problem) {
  Gaps gaps(problem, {});
  Cuts all = gaps.forced;
  for (GapId id : gaps.optional)
    all.set(id);
  std::vector<Bytes> loads = gaps.getLoads(all);
  return *llvm::max_element(loads);
}

/// The capacity lies between the least that works and the unswapped peak.
static Problem makeRandom(uint64_t seed, size_t numSteps, size_t numBuffers,
                          bool isPlain) {
  offsets::Random random(seed);
  Problem problem = makeProblem(numSteps, 0);
  problem.link = {1, double(1 + random.below(2)), 0.25};
  for (Step &step : problem.steps)
    step = {double(1 + random.below(4)), Bytes(random.below(5))};
  while (problem.buffers.size() < numBuffers) {
    std::vector<StepId> steps;
    for (StepId step = 0; step < numSteps; ++step)
      if (random.below(numSteps) < 3)
        steps.push_back(step);
    if (steps.size() < 2)
      continue;
    for (Use &use : addBuffer(problem, 1 + random.below(4), steps).uses) {
      use.writes |= random.below(4) == 0;
      if (isPlain)
        continue;
      use.reads &= !use.writes || random.below(2);
      use.onHost = random.below(6) == 0;
    }
    std::vector<Use> &uses = problem.buffers.back().uses;
    for (auto [use, next] : llvm::zip(uses, llvm::drop_begin(uses)))
      use.pins = !isPlain && !use.onHost && !next.onHost && !random.below(6);
  }
  Gaps gaps(problem, {});
  std::vector<Bytes> loads = gaps.getLoads(gaps.forced);
  Bytes least = getLeastCapacity(problem);
  problem.capacity =
      least +
      random.below(std::max<Bytes>(*llvm::max_element(loads) - least, 1));
  return problem;
}

TEST(SwapSolver, ComesCloseToBruteForce) {
  constexpr int numProblems = 80;
  double sum = 0, worst = 1;
  int numOptimal = 0;
  for (int seed = 0; seed < numProblems; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = makeRandom(seed, 7, 3, /*isPlain=*/true);
    Schedule schedule = solveChecked(problem);
    ASSERT_LE(schedule.peak, problem.capacity);
    double best = BruteForce(problem).solve(schedule.seconds + 1);
    ASSERT_LE(best, schedule.seconds);
    ASSERT_LE(getLowerBound(problem), best);
    numOptimal += best == schedule.seconds;
    sum += schedule.seconds / best;
    worst = std::max(worst, schedule.seconds / best);

    problem.capacity = getLeastCapacity(problem) - 1;
    EXPECT_GT(solveChecked(problem).peak, problem.capacity);
    EXPECT_EQ(BruteForce(problem).solve(40), 40);
  }
  EXPECT_GE(numOptimal, numProblems * 9 / 10);
  EXPECT_LE(sum / numProblems, 1.01);
  EXPECT_LE(worst, 1.15);
}

TEST(SwapSolver, MeetsEveryFeasibleCapacityAndBeatsTheGreedyRule) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = makeRandom(seed, 40, 12, /*isPlain=*/false);
    SolverOptions options;
    options.work = 2000;
    options.isSerial = seed % 5 == 0;
    options.prefetch = seed % 3;
    Schedule schedule = solveChecked(problem, options);
    options.isGreedy = true;
    Schedule greedy = solveChecked(problem, options);
    EXPECT_LE(schedule.peak, problem.capacity);
    EXPECT_LE(greedy.peak, problem.capacity);
    EXPECT_LE(schedule.seconds, greedy.seconds);
    EXPECT_GE(schedule.seconds, getLowerBound(problem));
  }
}

TEST(SwapSolver, CountsBuffersOfTwoAndFourGibibytes) {
  for (Bytes size : {2 * gibibyte, 4 * gibibyte}) {
    Problem problem = makeProblem(5, size);
    addBuffer(problem, size, {0, 4});
    addBuffer(problem, size, {2});
    Schedule schedule = solveChecked(problem);
    EXPECT_EQ(schedule.peak, size);
    EXPECT_EQ(schedule.evictedBytes, 2 * size);
  }
}

TEST(SwapSolver, CountsOutputsAndScratchAtTheirOwnStep) {
  Problem problem = makeProblem(2, gibibyte);
  addBuffer(problem, mebibyte, {0, 1});
  addBuffer(problem, 100 * mebibyte, {1});
  problem.steps[1].load = 10 * mebibyte;
  EXPECT_EQ(solveChecked(problem).peak, 111 * mebibyte);
}

TEST(SwapSolver, LeavesAProgramThatFitsAlone) {
  Problem problem = makeProblem(100, 2 * gibibyte);
  addBuffer(problem, gibibyte, {0, 99});
  addBuffer(problem, gibibyte, {50});
  EXPECT_TRUE(solveChecked(problem).events.empty());
  EXPECT_TRUE(solveChecked(problem, getGreedy()).events.empty());
}

TEST(SwapSolver, TestsLimitsBeforeItEvicts) {
  Problem problem = makeProblem(9, 10);
  addBuffer(problem, 4, {0, 8});
  addBuffer(problem, 6, {1, 7});
  problem.steps[4].load = 10;
  for (SolverOptions options : {SolverOptions(), getGreedy()}) {
    options.maxEvictedBytes = 11;
    Schedule schedule = solveChecked(problem, options);
    EXPECT_EQ(schedule.evictedBytes, 8);
    EXPECT_EQ(schedule.peak, 16);

    options.maxEvictedBytes = INT64_MAX;
    options.maxEvictions = 1;
    EXPECT_EQ(solveChecked(problem, options).evictions, 1);
    options.maxEvictions = 2;
    EXPECT_EQ(solveChecked(problem, options).peak, 10);
  }
}

TEST(SwapSolver, SharingNeverUndoesAnEviction) {
  Problem problem = makeProblem(251, 1);
  addBuffer(problem, 1, {0, 200, 250});
  problem.steps[100].load = problem.steps[225].load = 1;
  Schedule schedule = solveChecked(problem);
  EXPECT_EQ(schedule.peak, 1);
  EXPECT_EQ(getPositions(schedule, Kind::StartIn).size(), 2u);
  EXPECT_EQ(getPositions(schedule, Kind::StartOut).size(), 1u);

  // Readers that have to share keep the buffer, and the peak says so.
  SolverOptions options;
  options.filter.share = 100;
  EXPECT_EQ(solveChecked(problem, options).peak, 2);
}

TEST(SwapSolver, MeasuresDistanceAcrossTheGap) {
  Problem problem = makeProblem(700, 4 * mebibyte);
  problem.link = {1e9, 1e9, 0};
  addBuffer(problem, 2 * mebibyte, {0, 600, 602});
  addBuffer(problem, 2 * mebibyte, {500, 699});
  problem.steps[601].load = 2 * mebibyte;
  for (const SolverOptions &options : {SolverOptions(), getGreedy()})
    for (const Event &event : solveChecked(problem, options).events)
      EXPECT_EQ(event.buffer, 1u);
}

TEST(SwapSolver, EndsWithSharingOff) {
  Problem problem = makeProblem(5, 1);
  addBuffer(problem, 1, {0, 2, 4});
  problem.steps[1].load = problem.steps[3].load = 1;
  SolverOptions options = getGreedy();
  options.filter.share = 0;
  EXPECT_EQ(getPositions(solveChecked(problem, options), Kind::StartIn),
            (std::vector<StepId>{2, 4}));
}

TEST(SwapSolver, CopiesSeriallyInAShortProgram) {
  Problem problem = makeProblem(5, 10);
  addBuffer(problem, 2, {0, 1, 4});
  addBuffer(problem, 8, {1, 2});
  addBuffer(problem, 2, {2, 3, 4});
  SolverOptions options;
  options.isSerial = true;
  Schedule schedule = solveChecked(problem, options);
  EXPECT_EQ(schedule.peak, 10);
  EXPECT_EQ(schedule.seconds, 5 + 2 + 2);
}

TEST(SwapSolver, PrefetchesByTimeOrByAGivenDistance) {
  Problem problem = makeProblem(101, 20);
  addBuffer(problem, 20, {0, 100});
  problem.steps[50].load = 1;
  Schedule timed = solveChecked(problem);
  EXPECT_EQ(timed.seconds, 101);
  EXPECT_EQ(getPositions(timed, Kind::StartIn), std::vector<StepId>{80});

  SolverOptions options;
  options.prefetch = 5;
  Schedule fixed = solveChecked(problem, options);
  EXPECT_EQ(getPositions(fixed, Kind::StartIn), std::vector<StepId>{95});
  EXPECT_EQ(fixed.seconds, 101 + 15);
}

TEST(SwapSolver, CountsTinyBuffersAndBreaksTiesTheSameWay) {
  Problem problem = makeProblem(9, 8);
  addBuffer(problem, 4, {0, 8});
  addBuffer(problem, 4, {0, 8});
  problem.steps[4].load = 4;
  Schedule first = solveChecked(problem), second = solveChecked(problem);
  EXPECT_EQ(first.evictions, 1);
  EXPECT_EQ(first.events.front().buffer, second.events.front().buffer);

  SolverOptions options;
  options.filter.minSize = 8;
  EXPECT_EQ(solveChecked(problem, options).peak, 12);
}

TEST(SwapSolver, StreamsWeightsFromTheHost) {
  Problem problem = makeProblem(11, 2);
  for (StepId step = 1; step <= 10; ++step)
    addBuffer(problem, 1, {0, step}).uses.front().onHost = true;
  Schedule schedule = solveChecked(problem);
  EXPECT_EQ(schedule.peak, 2);
  EXPECT_EQ(schedule.seconds, 12);
  EXPECT_TRUE(getPositions(schedule, Kind::StartOut).empty());
}

TEST(SwapSolver, CopiesOnlyAfterTheLastWrite) {
  Problem problem = makeProblem(9, 2);
  addBuffer(problem, 2, {0, 2, 3, 8}).uses[1].writes = true;
  problem.steps[5].load = 1;
  Schedule schedule = solveChecked(problem);
  ASSERT_EQ(getPositions(schedule, Kind::StartOut), std::vector<StepId>{3});

  schedule.events.front().position = 2;
  EXPECT_EQ(toString(replay(problem, schedule.events).takeError()),
            "buffer 0 at step 2: a use races with a copy");
}

TEST(SwapSolver, KeepsToTheHostCapacityWhereItCan) {
  Problem problem = makeProblem(30, 5);
  addBuffer(problem, 4, {0, 29});
  addBuffer(problem, 1, {14, 16});
  problem.steps[15].load = 1;
  EXPECT_EQ(solveChecked(problem).hostPeak, 4);
  problem.hostCapacity = 3;
  EXPECT_EQ(solveChecked(problem).hostPeak, 1);
}
