//===- Models.cpp - Tiling and bufferization of the compute ops -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace npu;

static Operation *sliceRows(OpBuilder &builder, Value matrix,
                            OpFoldResult first, OpFoldResult count) {
  int64_t columns = cast<ShapedType>(matrix.getType()).getDimSize(1);
  OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
  return tensor::ExtractSliceOp::create(
      builder, matrix.getLoc(), matrix, ArrayRef{first, zero},
      ArrayRef<OpFoldResult>{count, builder.getIndexAttr(columns)},
      ArrayRef{one, one});
}

namespace {
/// Each op has one loop, over the rows of its result.
template <typename OpT>
struct RowTiling : TilingInterface::ExternalModel<RowTiling<OpT>, OpT> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *) const {
    return {utils::IteratorType::parallel};
  }

  SmallVector<Range> getIterationDomain(Operation *op,
                                        OpBuilder &builder) const {
    auto type = cast<ShapedType>(cast<OpT>(op).getOut().getType());
    return {{builder.getIndexAttr(0), builder.getIndexAttr(type.getDimSize(0)),
             builder.getIndexAttr(1)}};
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &builder,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    SmallVector<Value> operands(op->getOperands());
    SmallVector<Operation *> slices;
    for (auto [index, operand] : llvm::enumerate(operands)) {
      // Each row of a product needs all of the right-hand side.
      if (isa<MatmulOp>(op) && index == 1)
        continue;
      slices.push_back(sliceRows(builder, operand, offsets[0], sizes[0]));
      operand = slices.back()->getResult(0);
    }
    Operation *tiled = clone(builder, op, operands.back().getType(), operands);
    return TilingResult{{tiled}, {tiled->getResult(0)}, slices};
  }
};

template <typename OpT>
struct Bufferization
    : DstBufferizableOpInterfaceExternalModel<Bufferization<OpT>, OpT> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return &operand != &cast<OpT>(op).getOutMutable();
  }

  /// This lets an elementwise op write its result over an input.
  bool bufferizesToElementwiseAccess(Operation *op, const AnalysisState &,
                                     ArrayRef<OpOperand *>) const {
    return !isa<MatmulOp>(op);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> buffers;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    OpT::create(rewriter, op->getLoc(), TypeRange(), buffers, op->getAttrs());
    replaceOpWithBufferizedValues(rewriter, op, buffers.back());
    return success();
  }
};
} // namespace

template <typename... OpTs>
static void attachModels(MLIRContext *context, NpuDialect *) {
  (OpTs::template attachInterface<RowTiling<OpTs>, Bufferization<OpTs>>(
       *context),
   ...);
}

void npu::registerModels(DialectRegistry &registry) {
  registry.addExtension(attachModels<MatmulOp, AddOp, ReluOp>);
}
