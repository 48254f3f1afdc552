//===- Transfers.cpp - Bufferizes fetches and stores ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Transfers.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace stow;

namespace {
template <typename TransferOp, typename SwapOp>
struct TransferModel
    : DstBufferizableOpInterfaceExternalModel<TransferModel<TransferOp, SwapOp>,
                                              TransferOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return &operand == &cast<TransferOp>(op).getSourceMutable();
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto transfer = cast<TransferOp>(op);
    FailureOr<Value> source =
        getBuffer(rewriter, transfer.getSource(), options, state);
    FailureOr<Value> target =
        getBuffer(rewriter, transfer.getDest(), options, state);
    if (failed(source) || failed(target))
      return failure();
    auto swap = SwapOp::create(rewriter, op->getLoc(),
                               rewriter.getType<TokenType>(), *source, *target);
    if (transfer.getOverlaps())
      swap->setAttr(overlapsTrips, rewriter.getUnitAttr());
    WaitOp::create(rewriter, op->getLoc(), swap);
    replaceOpWithBufferizedValues(rewriter, op, *target);
    return success();
  }
};
} // namespace

void stow::registerTransferModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, StowDialect *) {
    FetchOp::attachInterface<TransferModel<FetchOp, SwapInOp>>(*context);
    StoreOp::attachInterface<TransferModel<StoreOp, SwapOutOp>>(*context);
  });
}
