//===- TensorAliases.cpp - Where each tensor will lie ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/TensorAliases.h"

using namespace mlir;
using namespace stow;
using Facts = TensorAliases::Facts;

Facts &TensorAliases::addBuffer(Value tensor, int madeAt) {
  auto [id, isNew] = ids.try_emplace(tensor, nodes.size());
  if (isNew)
    nodes.push_back({Facts(), id->second, Group{{tensor}}});
  return nodes[id->second].facts = {madeAt, tensor, tensor};
}

Facts &TensorAliases::addPart(Value tensor, Value source) {
  Facts &facts = addEither(tensor, source);
  facts.whole = source;
  return facts;
}

Facts &TensorAliases::addSame(Value tensor, Value source) {
  Facts &facts = addEither(tensor, source);
  facts.place = (*this)[source].place;
  return facts;
}

Facts &TensorAliases::addEither(Value tensor, ArrayRef<Value> sources) {
  Facts &facts = addBuffer(tensor, std::numeric_limits<int>::max());
  facts.origin = (*this)[sources.front()].origin;
  for (Value source : sources) {
    facts.madeAt = std::min(facts.madeAt, (*this)[source].madeAt);
    merge(tensor, source);
  }
  return facts;
}

unsigned TensorAliases::findLeader(Value tensor) {
  unsigned id = ids.at(tensor);
  while (nodes[id].leader != id)
    id = nodes[id].leader = nodes[nodes[id].leader].leader;
  return id;
}

void TensorAliases::merge(Value a, Value b) {
  unsigned kept = findLeader(a), merged = findLeader(b);
  if (kept == merged)
    return;
  if (nodes[kept].group.members.size() <= nodes[merged].group.members.size())
    std::swap(kept, merged);
  nodes[merged].leader = kept;
  Group &to = nodes[kept].group, from = std::move(nodes[merged].group);
  to.members.append(from.members);
  to.arguments |= from.arguments;
  to.isState |= from.isState;
  to.isFrozen |= from.isFrozen;
}
