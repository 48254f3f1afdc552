//===- Lowering.cpp - From a planned model to LLVM IR ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "Conversion/Signature/Entry.h"
#include "Weights.h"
#include "codegen/Translation.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/AsyncToLLVM/AsyncToLLVM.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Async/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "stow/Transforms/MemoryPasses.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace stow;
using namespace stow::codegen;

/// Upstream makes any other copy a call into its runtime library.
static bool becomesMemcpy(Type type) {
  auto buffer = cast<MemRefType>(type);
  return buffer.getLayout().isIdentity() ||
         (buffer.hasStaticShape() && buffer.getNumElements() > 0 &&
          memref::isStaticShapeAndContiguousRowMajor(buffer));
}

static void expandStridedCopies(ModuleOp model) {
  model.getContext()->loadDialect<linalg::LinalgDialect>();
  model.walk([](memref::CopyOp copy) {
    if (!llvm::all_of(copy.getOperandTypes(), llvm::IsaPred<MemRefType>) ||
        llvm::all_of(copy.getOperandTypes(), becomesMemcpy))
      return;
    OpBuilder builder(copy);
    linalg::makeMemRefCopyOp(builder, copy.getLoc(), copy.getSource(),
                             copy.getTarget());
    copy.erase();
  });
}

static bool hasTasks(ModuleOp model) {
  return model
      .walk([](Operation *op) {
        return WalkResult(failure(isa<async::AsyncDialect>(op->getDialect())));
      })
      .wasInterrupted();
}

/// There is no canonicalization here: some of upstream's folds change values.
static LogicalResult convertToLlvmDialect(ModuleOp model) {
  PassManager pm(model.getContext());
  // The translation verifies the result.
  pm.enableVerifier(false);
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addPass(createConvertLinalgToLoopsPass());
  if (hasTasks(model)) {
    pm.addPass(createAsyncFuncToAsyncRuntimePass());
    pm.addPass(createAsyncToAsyncRuntimePass());
    pm.addPass(createAsyncRuntimeRefCountingPass());
    pm.addPass(createConvertAsyncToLLVMPass());
  }
  pm.addPass(createConvertVectorToSCFPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(math::createMathExpandOpsPass({{"clampf"}}));
  // LLVM's own powi takes an exponent of 32 bits.
  pm.addPass(createConvertMathToFuncs({/*minWidthOfFPowIExponent=*/33}));
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createConvertMathToLibmPass());
  pm.addPass(createSCFToControlFlowPass());
  ConvertToLLVMPassOptions options;
  // Only this form follows the data layout's index.
  options.useDynamic = true;
  pm.addPass(createConvertToLLVMPass(options));
  pm.addPass(createReconcileUnrealizedCastsPass());
  return failed(pm.run(model)) ? failure() : checkLowered(model);
}

std::unique_ptr<llvm::Module>
compile_tool::lowerToLlvm(ModuleOp model, const llvm::TargetMachine &machine,
                          bool isCallable, llvm::LLVMContext &context) {
  func::FuncOp entry = findEntry(model);
  PassManager rest(model.getContext());
  rest.addPass(createLower());
  if (!entry || failed(rest.run(model)))
    return nullptr;
  if (llvm::any_of(llvm::concat<const Type>(entry.getArgumentTypes(),
                                            entry.getResultTypes()),
                   llvm::IsaPred<TensorType>)) {
    emitError(entry.getLoc(), "the model is not planned: it is on tensors");
    return nullptr;
  }

  bool hasResults = entry.getNumResults() != 0;
  std::string entrySymbol = requestCInterface(entry);
  // By their names in LLVM IR, the names that the object gives them.
  llvm::StringMap<std::string> exported;
  SymbolTable symbols(model);
  for (auto function : model.getOps<func::FuncOp>()) {
    if (!function.isPublic() || function.isExternal())
      continue;
    // A model that is named "erf" or "free" must not get the C library's calls.
    std::string symbol = requestCInterface(function);
    if (failed(symbols.rename(function, (function.getName() + ".body").str())))
      return nullptr;
    exported[requestCInterface(function)] = symbol;
  }
  for (auto global : model.getOps<memref::GlobalOp>())
    if (global.isPublic())
      exported[global.getSymName()] = global.getSymName();

  FailureOr<SmallVector<Weight>> weights = detachWeights(model);
  dropAnnotations(model);
  expandStridedCopies(model);
  if (failed(weights) || failed(convertToLlvmDialect(model)))
    return nullptr;
  Builder b(model);
  model->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(machine.createDataLayout().getStringRepresentation()));
  model->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                 b.getStringAttr(machine.getTargetTriple().str()));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(model, context, "model");
  if (!code)
    return nullptr;

  attachWeights(*weights, *code);
  for (llvm::GlobalValue &value : code->global_values())
    if (auto name = exported.find(value.getName()); name != exported.end())
      value.setName(name->second);
    else if (!value.isDeclaration() && !value.hasAppendingLinkage())
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  if (isCallable)
    addCaller(*code->getFunction(entrySymbol), hasResults, callerName);
  return code;
}
