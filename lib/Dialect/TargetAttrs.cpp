//===- TargetAttrs.cpp - The machine's memory -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/Attributes.h"
#include "llvm/ADT/DenseSet.h"

using namespace mlir;
using namespace stow;

LogicalResult PoolAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               StringAttr name, Attribute space,
                               std::optional<int64_t> capacity,
                               std::optional<int64_t> alignment,
                               int64_t granule, int64_t spare,
                               DenseI64ArrayAttr reserved) {
  if (!name || name.empty())
    return emitError() << "a pool needs a name";
  if (capacity.value_or(0) < 0 || spare < 0)
    return emitError() << "capacity and spare cannot be negative";
  if (alignment && (*alignment < 1 || !llvm::isPowerOf2_64(*alignment)))
    return emitError() << "alignment " << *alignment
                       << " is not a power of two";
  if (granule < 1)
    return emitError() << "granule must be positive";
  if (!reserved)
    return success();
  if (reserved.size() % 2 != 0)
    return emitError() << "reserved takes pairs of offsets: begin, end";
  for (int64_t i = 0; i < reserved.size(); i += 2)
    if (reserved[i] < 0 || reserved[i] >= reserved[i + 1])
      return emitError() << "reserved range [" << reserved[i] << ", "
                         << reserved[i + 1] << ") is empty or negative";
  return success();
}

/// The limits keep every predicted time finite.
static LogicalResult verifyRate(function_ref<InFlightDiagnostic()> emitError,
                                StringRef name, FloatAttr rate) {
  if (!rate ||
      (rate.getValueAsDouble() >= 1 && rate.getValueAsDouble() <= 1e30))
    return success();
  return emitError() << name << " is a rate per second, from 1.0 to 1.0e30";
}

LogicalResult LinkAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               FloatAttr toHost, FloatAttr fromHost,
                               FloatAttr latency,
                               std::optional<int64_t> burst) {
  if (burst && (*burst < 1 || *burst > 1 << 20))
    return emitError() << "burst is in bytes, from 1 to 1048576";
  if (latency &&
      !(latency.getValueAsDouble() >= 0 && latency.getValueAsDouble() <= 1e9))
    return emitError() << "latency is in seconds, from 0.0 to 1.0e9";
  return success(succeeded(verifyRate(emitError, "to_host", toHost)) &&
                 succeeded(verifyRate(emitError, "from_host", fromHost)));
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayAttr pools, LinkAttr, FloatAttr flops,
                                 FloatAttr bandwidth) {
  return success(succeeded(verify(emitError, pools)) &&
                 succeeded(verifyRate(emitError, "flops", flops)) &&
                 succeeded(verifyRate(emitError, "bandwidth", bandwidth)));
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayAttr pools) {
  if (!pools || pools.empty())
    return emitError() << "a target needs at least one pool";
  llvm::SmallDenseSet<StringAttr> names;
  for (Attribute entry : pools) {
    auto pool = dyn_cast<PoolAttr>(entry);
    if (!pool)
      return emitError() << "expected a #stow.pool, but got " << entry;
    if (!names.insert(pool.getName()).second)
      return emitError() << "two pools are named " << pool.getName();
  }
  return success();
}
