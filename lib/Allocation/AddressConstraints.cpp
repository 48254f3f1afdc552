//===- AddressConstraints.cpp - What users ask of offsets -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/AddressConstraints.h"

#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"

#include <map>

using namespace mlir;
using namespace stow;

static int64_t getCount(ArrayAttr list, size_t index) {
  return index < list.size() ? cast<IntegerAttr>(list[index]).getInt() : 0;
}

bool stow::hasAddressConstraint(const Site &site) {
  return site.kind == Site::Kind::Allocation &&
         llvm::any_of(ArrayRef<StringRef>{annotation::offset,
                                          annotation::contiguous,
                                          annotation::unionOf},
                      [&](StringRef name) { return site.op->hasAttr(name); });
}

LogicalResult stow::checkAddressConstraints(const FunctionPlan &plan) {
  DenseMap<std::pair<StringRef, Attribute>, const BufferPlan *> firstMembers;
  for (const BufferPlan &buffer : plan.buffers) {
    if (getAnnotation<IntegerAttr>(buffer, annotation::offset) &&
        !plan.isAbsolute(plan.frames[buffer.frame]))
      return buffer.site.op->emitError(
          "'stow.offset' needs a buffer of a public function, outside "
          "parallel loops");
    for (StringRef kind : {annotation::contiguous, annotation::unionOf}) {
      auto membership = getAnnotation<ArrayAttr>(buffer, kind);
      if (!membership)
        continue;
      const BufferPlan *first =
          firstMembers.try_emplace({kind, membership[0]}, &buffer)
              .first->second;
      if (first->frame == buffer.frame)
        continue;
      InFlightDiagnostic error = buffer.site.op->emitError("the members of '")
                                 << kind << "' " << membership[0]
                                 << " lie in different blocks of memory";
      error.attachNote(first->site.op->getLoc()) << "the first member";
      return error;
    }
  }
  return success();
}

LogicalResult stow::addAddressConstraints(const FunctionPlan &plan,
                                          const FramePlan &frame,
                                          ArrayRef<Rows> rowsOf,
                                          offsets::Problem &problem) {
  llvm::MapVector<Attribute, offsets::Union> unions;
  llvm::MapVector<Attribute, std::vector<offsets::BufferId>> overlaps;
  llvm::MapVector<Attribute, std::map<int64_t, SiteId>> lists;
  for (SiteId id : frame.buffers) {
    const BufferPlan &buffer = plan.buffers[id];
    if (auto member = getAnnotation<ArrayAttr>(buffer, annotation::unionOf))
      unions[member[0]].members.push_back(
          {rowsOf[id].front(), getCount(member, 1)});
    if (auto group = getAnnotation<StringAttr>(buffer, annotation::overlap))
      overlaps[group].push_back(rowsOf[id].front());
    if (auto member = getAnnotation<ArrayAttr>(buffer, annotation::contiguous))
      if (!lists[member[0]].try_emplace(getCount(member, 1), id).second)
        return buffer.site.op->emitError("position ")
               << getCount(member, 1) << " of list " << member[0]
               << " is taken twice";
  }

  // A member that follows another needs only the alignment that it asks for.
  auto relax = [&](SiteId id) {
    problem.buffers[rowsOf[id].front()].alignment =
        plan.buffers[id].leastAlignment;
  };
  for (const auto &members : llvm::make_second_range(lists)) {
    offsets::ContiguousList &list = problem.contiguousLists.emplace_back();
    for (SiteId id : llvm::make_second_range(members)) {
      if (!list.members.empty())
        relax(id);
      list.members.push_back(rowsOf[id].front());
      list.guard = std::max(
          list.guard, getCount(getAnnotation<ArrayAttr>(plan.buffers[id],
                                                        annotation::contiguous),
                               2));
    }
  }
  for (SiteId id : frame.buffers) {
    auto member =
        getAnnotation<ArrayAttr>(plan.buffers[id], annotation::unionOf);
    if ((member && getCount(member, 1) != 0) ||
        problem.buffers[rowsOf[id].front()].fixedOffset)
      relax(id);
  }

  llvm::append_range(problem.unions, llvm::make_second_range(unions));
  llvm::append_range(problem.allowedOverlaps,
                     llvm::make_second_range(overlaps));
  return success();
}
