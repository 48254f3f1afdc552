//===- Bufferize.cpp - Turns tensors into plannable buffers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Transforms/Memory/AnnotationCarrier.h"
#include "Transforms/Memory/Destinations.h"
#include "Transforms/Memory/InPlace.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/StowDialect.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_BUFFERIZE
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static constexpr unsigned allocationAlignment = 64;

/// Folds and canonicalizes ops of the given kinds only, because upstream's
/// folds of some arithmetic change values.
template <typename... OpTs>
static void simplify(Operation *root, RewritePatternSet patterns) {
  (OpTs::getCanonicalizationPatterns(patterns, root->getContext()), ...);
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<OpTs...>(op) && !op->hasAttr(annotation::keep))
      ops.push_back(op);
  });
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

/// Frontends wrap scalars in tensors, even inside a reduction's body.
static void unwrapScalars(Operation *root) {
  root->walk([](tensor::ExtractOp extract) {
    auto elements = extract.getTensor().getDefiningOp<tensor::FromElementsOp>();
    if (!elements || elements.getElements().size() != 1)
      return;
    extract.replaceAllUsesWith(elements.getElements().front());
    extract.erase();
    if (elements->use_empty())
      elements.erase();
  });
}

/// The tensors whose buffer `value` may be, back to the ops that write them.
static SetVector<Value> getOrigins(Value value, Region &region,
                                   const bufferization::AnalysisState &state) {
  SetVector<Value> origins;
  origins.insert(value);
  for (size_t next = 0; next < origins.size(); ++next)
    if (Operation *op = origins[next].getDefiningOp();
        op && region.isAncestor(op->getParentRegion()) &&
        !isa<DestinationStyleOpInterface>(op))
      for (auto alias : state.getAliasingOpOperands(origins[next]))
        origins.insert(alias.opOperand->get());
  return origins;
}

/// One-Shot Bufferize lets a while loop overwrite whatever its body yields,
/// even an argument, a constant, or one tensor that is yielded twice.
static void copyBorrowedYields(ModuleOp module,
                               const bufferization::AnalysisState &state) {
  module.walk([&](scf::WhileOp loop) {
    DenseSet<Value> yielded;
    auto isBorrowed = [&](Value origin) {
      return !loop.getAfter().isAncestor(origin.getParentRegion()) ||
             matchPattern(origin, m_Constant()) || yielded.contains(origin);
    };
    OpBuilder builder(loop.getYieldOp());
    for (OpOperand &operand : loop.getYieldOp()->getOpOperands()) {
      auto type = dyn_cast<RankedTensorType>(operand.get().getType());
      if (!type)
        continue;
      SetVector<Value> origins =
          getOrigins(operand.get(), loop.getAfter(), state);
      if (llvm::any_of(origins, isBorrowed))
        operand.set(bufferization::AllocTensorOp::create(
            builder, loop.getLoc(), type, ValueRange(), operand.get()));
      else
        yielded.insert_range(origins);
    }
  });
}

/// An in-place `insert_slice` leaves a copy from a view to an equal view.
static void eraseSelfCopies(Operation *root) {
  root->walk([](memref::CopyOp copy) {
    auto source = copy.getSource().getDefiningOp<memref::SubViewOp>();
    auto target = copy.getTarget().getDefiningOp<memref::SubViewOp>();
    if (copy.getSource() == copy.getTarget() ||
        (source && target &&
         OperationEquivalence::isEquivalentTo(
             source, target, OperationEquivalence::IgnoreLocations)))
      copy.erase();
  });
}

/// The buffer of which `value` is a view that leaves nothing out.
static Value getWholeBuffer(Value value) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static Value copyToNewBuffer(OpBuilder &builder, Value source) {
  Location loc = source.getLoc();
  auto type = cast<MemRefType>(source.getType());
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(builder.createOrFold<memref::DimOp>(loc, source, dim));
  Value copy =
      memref::AllocOp::create(builder, loc, type, extents,
                              builder.getI64IntegerAttr(allocationAlignment));
  memref::CopyOp::create(builder, loc, source, copy);
  return copy;
}

namespace {
/// Settles who owns the buffer behind each result that was a tensor. It is new,
/// and the caller's; or it is a private function's view of an argument.
class ResultOwnership {
public:
  /// To be made before bufferization.
  explicit ResultOwnership(ModuleOp module);

  void establish();

private:
  struct Results {
    llvm::SmallBitVector owned;
    bool mayBorrow = false;
  };

  bool isNew(Value buffer, Operation *exit);

  SymbolTableCollection symbols;
  llvm::MapVector<func::FuncOp, Results> functions;
};
} // namespace

ResultOwnership::ResultOwnership(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    Results &results = functions[function];
    results.mayBorrow = function.isPrivate() && !function.isExternal();
    for (Type type : function.getResultTypes())
      results.owned.push_back(isa<RankedTensorType>(type));
  }
}

bool ResultOwnership::isNew(Value buffer, Operation *exit) {
  Operation *op = buffer.getDefiningOp();
  if (!op || op->getBlock() != exit->getBlock())
    return false;
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call)
    return isa<memref::AllocOp>(op) &&
           llvm::all_of(op->getDiscardableAttrs(), [](NamedAttribute attr) {
             return attr.getName() != annotation::offset &&
                    attr.getName() != annotation::contiguous &&
                    attr.getName() != annotation::unionOf;
           });
  auto *callee = functions.find(
      dyn_cast_if_present<func::FuncOp>(call.resolveCallableInTable(&symbols)));
  return callee != functions.end() &&
         callee->second.owned[cast<OpResult>(buffer).getResultNumber()];
}

void ResultOwnership::establish() {
  auto getExits = [](func::FuncOp function) {
    return llvm::to_vector(function.getBody().getOps<func::ReturnOp>());
  };
  for (auto &[function, results] : functions)
    for (unsigned index : llvm::seq<unsigned>(results.owned.size()))
      if (results.mayBorrow &&
          llvm::all_of(getExits(function), [&](func::ReturnOp exit) {
            auto argument =
                dyn_cast<BlockArgument>(getViewRoot(exit.getOperand(index)));
            return argument && argument.getOwner()->isEntryBlock();
          }))
        results.owned.reset(index);

  for (auto &[function, results] : functions) {
    for (unsigned index : results.owned.set_bits())
      if (function.isExternal())
        function.setResultAttr(index, annotation::owned,
                               UnitAttr::get(function.getContext()));
    for (func::ReturnOp exit : getExits(function)) {
      OpBuilder builder(exit);
      DenseSet<Value> returned;
      for (unsigned index : results.owned.set_bits()) {
        Value whole = getWholeBuffer(exit.getOperand(index));
        if (!isNew(whole, exit) || !returned.insert(whole).second)
          exit.setOperand(index,
                          copyToNewBuffer(builder, exit.getOperand(index)));
      }
    }
  }
}

static void protectArguments(ModuleOp module) {
  StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
  Attribute no = BoolAttr::get(module.getContext(), false);
  // A direct call copies what its callee must not overwrite.
  DenseSet<StringRef> addressTaken;
  module.walk([&](func::ConstantOp op) { addressTaken.insert(op.getValue()); });
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() ||
        (function.isPrivate() && !addressTaken.contains(function.getName())))
      continue;
    // One update for all: each one rebuilds the whole list.
    SmallVector<DictionaryAttr> attrs;
    function.getAllArgAttrs(attrs);
    for (auto [type, dictionary] :
         llvm::zip(function.getArgumentTypes(), attrs)) {
      NamedAttrList list(dictionary);
      if (isa<TensorType>(type) && !list.get(annotation::donate) &&
          !list.get(writable))
        list.set(writable, no);
      dictionary = list.getDictionary(module.getContext());
    }
    function.setAllArgAttrs(attrs);
  }
}

static bool hasTensors(ModuleOp module) {
  auto anyTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  return module
      .walk([&](Operation *op) {
        auto function = dyn_cast<FunctionOpInterface>(op);
        return anyTensor(op->getResultTypes()) ||
                       (function && (anyTensor(function.getArgumentTypes()) ||
                                     anyTensor(function.getResultTypes())))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult bufferize(ModuleOp module) {
  MLIRContext *context = module.getContext();
  AnnotationCarrier carrier(module);
  lowerElementwiseOps(module);
  unwrapScalars(module);
  // A shape that is asked of a tensor would keep its buffer, or force a copy.
  RewritePatternSet shapePatterns(context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(shapePatterns);
  simplify<tensor::DimOp>(module, std::move(shapePatterns));
  separateDestinations(module);
  chooseDestinations(module);
  protectArguments(module);
  ResultOwnership ownership(module);

  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.bufferAlignment = allocationAlignment;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  copyBorrowedYields(module, bufferization::AnalysisState(options));
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();

  simplify<memref::DimOp, memref::CastOp, scf::ForOp, scf::WhileOp>(
      module, RewritePatternSet(context));
  eraseSelfCopies(module);
  ownership.establish();
  return success();
}

namespace {
struct BufferizePass : stow::impl::BufferizeBase<BufferizePass> {
  void runOnOperation() override {
    // One-Shot Bufferize does not look into nested modules.
    WalkResult result = getOperation().walk([](ModuleOp module) -> WalkResult {
      return hasTensors(module) ? bufferize(module) : success();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
