//===- OpSequence.cpp - An order of ops that can change -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/OpSequence.h"

#include <algorithm>

using namespace stow::partition;

OpSequence::OpSequence(unsigned numOps) : nodes(numOps + 2) {
  OpId last = front();
  for (OpId op = 0; op < numOps; last = op++)
    link(last, op);
  link(last, back());

  root = front();
  setChild(front(), /*right=*/true, back());
  replaceBetween(front(), back(), build(0, numOps));
}

OpId OpSequence::build(unsigned begin, unsigned end) {
  if (begin == end)
    return none;
  OpId middle = begin + (end - begin) / 2;
  setChild(middle, /*right=*/false, build(begin, middle));
  setChild(middle, /*right=*/true, build(middle + 1, end));
  update(middle);
  return middle;
}

void OpSequence::link(OpId op, OpId next) {
  nodes[op].next = next;
  nodes[next].previous = op;
}

void OpSequence::setChild(OpId parent, bool right, OpId child) {
  nodes[parent].children[right] = child;
  if (child != none)
    nodes[child].parent = parent;
}

void OpSequence::update(OpId op) {
  Node &node = nodes[op];
  node.size = 1;
  node.net = node.allocated - node.released;
  node.peak = std::max<int64_t>(node.allocated, 0);
  if (node.children[0] != none) {
    const Node &left = nodes[node.children[0]];
    node.size += left.size;
    node.peak = std::max(left.peak, left.net + node.peak);
    node.net += left.net;
  }
  if (node.children[1] != none) {
    const Node &right = nodes[node.children[1]];
    node.size += right.size;
    node.peak = std::max(node.peak, node.net + right.peak);
    node.net += right.net;
  }
}

void OpSequence::rotateUp(OpId op) {
  OpId parent = nodes[op].parent, grandparent = nodes[parent].parent;
  bool right = nodes[parent].children[1] == op;
  nodes[op].parent = grandparent;
  if (grandparent == none)
    root = op;
  else
    setChild(grandparent, nodes[grandparent].children[1] == parent, op);
  setChild(parent, right, nodes[op].children[!right]);
  setChild(op, !right, parent);
  update(parent);
}

void OpSequence::splay(OpId op, OpId under) {
  while (nodes[op].parent != under) {
    OpId parent = nodes[op].parent, grandparent = nodes[parent].parent;
    if (grandparent != under) {
      bool inLine = (nodes[parent].children[1] == op) ==
                    (nodes[grandparent].children[1] == parent);
      rotateUp(inLine ? parent : op);
    }
    rotateUp(op);
  }
  update(op);
}

/// Gathers the ops between the two in one subtree, the left one of `after`.
OpId OpSequence::isolate(OpId before, OpId after) {
  splay(before);
  splay(after, before);
  return nodes[after].children[0];
}

void OpSequence::replaceBetween(OpId before, OpId after, OpId subtree) {
  isolate(before, after);
  setChild(after, /*right=*/false, subtree);
  update(after);
  update(before);
}

unsigned OpSequence::rank(OpId op) {
  splay(op);
  OpId left = nodes[op].children[0];
  return left == none ? 0 : nodes[left].size;
}

void OpSequence::moveAfter(Run run, OpId place) {
  OpId before = previous(run.first), after = next(run.last);
  if (before == place)
    return;
  OpId subtree = isolate(before, after);
  replaceBetween(before, after, none);
  link(before, after);

  replaceBetween(place, next(place), subtree);
  link(run.last, next(place));
  link(place, run.first);
}

void OpSequence::addBytes(OpId op, int64_t allocated, int64_t released) {
  nodes[op].allocated += allocated;
  nodes[op].released += released;
  splay(op);
}

int64_t OpSequence::liveAfter(OpId op) {
  splay(op);
  OpId right = nodes[op].children[1];
  return nodes[op].net - (right == none ? 0 : nodes[right].net);
}

int64_t OpSequence::peakBetween(OpId before, OpId after) {
  OpId between = isolate(before, after);
  return nodes[before].net - nodes[after].net + nodes[between].peak;
}
