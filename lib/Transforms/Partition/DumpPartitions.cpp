//===- DumpPartitions.cpp - Write partitions to a file --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/PartitionDump.h"
#include "mlir/IR/BuiltinOps.h"
#include "stow/Transforms/PartitionPasses.h"
#include "llvm/Support/Error.h"

namespace stow {
#define GEN_PASS_DEF_DUMPPARTITIONSPASS
#include "stow/Transforms/PartitionPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct DumpPartitionsPass
    : stow::impl::DumpPartitionsPassBase<DumpPartitionsPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void DumpPartitionsPass::runOnOperation() {
  markAllAnalysesPreserved();
  llvm::Error error = llvm::writeToOutput(file, [&](raw_ostream &os) {
    if (format == PartitionFormat::Json)
      printPartitionsAsJson(getOperation(), os);
    else
      printPartitionsAsDot(getOperation(), os);
    return llvm::Error::success();
  });
  if (error) {
    emitError(getOperation().getLoc())
        << "cannot write the partitions: " << llvm::toString(std::move(error));
    signalPassFailure();
  }
}
