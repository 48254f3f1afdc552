//===- MinCutTest.cpp - The minimum cut against brute force ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Cut/MinCut.h"

#include "llvm/ADT/bit.h"

#include <gtest/gtest.h>
#include <random>

using namespace stow;

namespace {
struct Term {
  unsigned itemMask;
  bool paidIfChosen;
  int64_t cost;
};
} // namespace

/// Orders subsets by cost, and then by size.
static std::pair<int64_t, int> score(llvm::ArrayRef<Term> terms,
                                     unsigned chosen) {
  int64_t total = 0;
  for (const Term &term : terms)
    if (term.itemMask & (term.paidIfChosen ? chosen : ~chosen))
      total += term.cost;
  return {total, llvm::popcount(chosen)};
}

TEST(MinCut, FindsTheSmallestCheapestSubset) {
  constexpr unsigned itemCount = 8;
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    MinCut cut(itemCount);
    std::vector<Term> terms(random() % 20);
    for (Term &term : terms) {
      std::vector<unsigned> items(1 + random() % 3);
      for (unsigned &item : items) {
        item = random() % itemCount;
        term.itemMask |= 1U << item;
      }
      term.paidIfChosen = random() % 2;
      term.cost = random() % 6;
      if (term.paidIfChosen)
        cut.payIfAnyChosen(items, term.cost);
      else
        cut.payIfAnyLeft(items, term.cost);
    }

    unsigned chosen = 0;
    for (unsigned item : cut.solve())
      chosen |= 1U << item;
    for (unsigned other = 0; other < 1U << itemCount; ++other)
      ASSERT_LE(score(terms, chosen), score(terms, other)) << trial;
  }
}
