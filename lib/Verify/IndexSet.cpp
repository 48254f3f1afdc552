//===- IndexSet.cpp - A sparse set of numbers -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/IndexSet.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace llvm;
using namespace stow::verify;

static constexpr unsigned wordSize = 64;

static uint64_t getMask(unsigned index) {
  return uint64_t(1) << index % wordSize;
}

size_t IndexSet::seek(unsigned position) const {
  return partition_point(
             words,
             [&](const Word &word) { return word.position < position; }) -
         words.begin();
}

uint64_t IndexSet::getBits(unsigned position) const {
  size_t at = seek(position);
  return at < words.size() && words[at].position == position ? words[at].bits
                                                             : 0;
}

bool IndexSet::contains(unsigned index) const {
  return getBits(index / wordSize) & getMask(index);
}

bool IndexSet::intersects(const IndexSet &other) const {
  if (words.size() > other.words.size())
    return other.intersects(*this);
  return any_of(words, [&](const Word &word) {
    return word.bits & other.getBits(word.position);
  });
}

unsigned IndexSet::findFrom(unsigned begin) const {
  for (auto [position, bits] : drop_begin(words, seek(begin / wordSize))) {
    if (position == begin / wordSize)
      bits &= ~(getMask(begin) - 1);
    if (bits)
      return position * wordSize + countr_zero(bits);
  }
  return noLimit;
}

SmallVector<unsigned> IndexSet::list(unsigned begin, unsigned end) const {
  SmallVector<unsigned> members;
  for (const Word &word : drop_begin(words, seek(begin / wordSize)))
    for (uint64_t bits = word.bits; bits; bits &= bits - 1) {
      unsigned index = word.position * wordSize + countr_zero(bits);
      if (index >= end)
        return members;
      if (index >= begin)
        members.push_back(index);
    }
  return members;
}

void IndexSet::insert(unsigned index) {
  unsigned position = index / wordSize;
  Word *word = words.begin() + seek(position);
  if (word == words.end() || word->position != position)
    word = words.insert(word, {position, 0});
  word->bits |= getMask(index);
}

void IndexSet::erase(unsigned index) {
  unsigned position = index / wordSize;
  Word *word = words.begin() + seek(position);
  if (word != words.end() && word->position == position &&
      !(word->bits &= ~getMask(index)))
    words.erase(word);
}

bool IndexSet::unite(const IndexSet &other) {
  SmallVector<Word, 1> merged;
  merged.reserve(std::max(words.size(), other.words.size()));
  bool changed = false;
  const Word *own = words.begin();
  for (Word word : other.words) {
    while (own != words.end() && own->position < word.position)
      merged.push_back(*own++);
    uint64_t known = 0;
    if (own != words.end() && own->position == word.position)
      known = own++->bits;
    changed |= (word.bits & ~known) != 0;
    merged.push_back({word.position, word.bits | known});
  }
  if (changed) {
    merged.append(own, std::as_const(words).end());
    words = std::move(merged);
  }
  return changed;
}

bool IndexSet::filter(const IndexSet &other, bool keepsCommon) {
  bool changed = false;
  for (Word &word : words) {
    uint64_t common = word.bits & other.getBits(word.position);
    uint64_t dropped = keepsCommon ? word.bits & ~common : common;
    changed |= dropped != 0;
    word.bits &= ~dropped;
  }
  erase_if(words, [](const Word &word) { return !word.bits; });
  return changed;
}

bool IndexSet::intersect(const IndexSet &other) {
  return filter(other, /*keepsCommon=*/true);
}

bool IndexSet::subtract(const IndexSet &other) {
  return filter(other, /*keepsCommon=*/false);
}
