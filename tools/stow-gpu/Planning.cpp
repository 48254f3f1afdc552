//===- Planning.cpp - The two versions of a model -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning.h"

#include "Analysis/Target/Timing.h"
#include "Conversion/Signature/Entry.h"
#include "Fit/Fit.h"
#include "Harness/Linked.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Attributes.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Pipelines/Pipelines.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_tool;

/// Copies a trial once it is bufferized. The location of each op then points to
/// its copy, and so will that of its kernel.
static OwningOpRef<ModuleOp> takeSnapshot(Operation *trial) {
  IRMapping copies;
  auto copy = cast<ModuleOp>(trial->clone(copies));
  trial->walk([&](Operation *op) {
    op->setLoc(OpaqueLoc::get(copies.lookup(op), op->getLoc()));
  });
  return copy;
}

static TargetAttr getTarget(ModuleOp module) {
  return module->getAttrOfType<TargetAttr>(annotation::target);
}

static LogicalResult summarize(raw_ostream &out, func::FuncOp entry,
                               StringRef role, Type type,
                               DictionaryAttr attributes) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !buffer.getLayout().isIdentity() ||
      !buffer.getElementType().isIntOrIndexOrFloat())
    return emitError(entry.getLoc(), "each ")
           << role << " must be a contiguous buffer of numbers, but one is "
           << type;

  NamedAttrList notes(attributes);
  SmallVector<int64_t> shape(buffer.getShape());
  if (auto bound = dyn_cast_or_null<ArrayAttr>(notes.get(annotation::bound)))
    for (auto [extent, limit] :
         llvm::zip_equal(shape, bound.getAsRange<IntegerAttr>()))
      if (ShapedType::isDynamic(extent))
        extent = limit.getInt();
  if (role == "argument" && ShapedType::isDynamicShape(shape))
    return emitError(entry.getLoc(), "an argument of type ")
           << type << " needs a 'stow.bound', which gives the size to run";

  Attribute arena = notes.get(annotation::arena);
  auto pool =
      cast_or_null<StringAttr>(arena ? arena : notes.get(annotation::pool));
  out << (arena ? "arena" : role)
      << (pool && pool == annotation::hostPool ? " host " : " device ")
      << buffer.getElementType() << ' '
      << *getElementStride(buffer.getElementType(), DataLayout::closest(entry))
      << ' ' << shape.size() << ' ';
  llvm::interleave(shape, out, " ");
  out << '\n';
  return success();
}

static int64_t getBudget(ModuleOp module, const PipelineOptions &options) {
  if (std::optional<int64_t> bytes = parseByteCount(options.budget))
    return *bytes;
  if (TargetAttr target = getTarget(module))
    return cast<PoolAttr>(target.getPools()[0]).getCapacity().value_or(-1);
  return -1;
}

/// Describes a model that is planned, and not yet lowered.
static LogicalResult describe(Version &version,
                              const PipelineOptions &options) {
  func::FuncOp entry = findEntry(*version.module);
  version.entry = entry.getName();
  llvm::raw_string_ostream out(version.summary);
  out << getBudget(*version.module, options) << ' '
      << predictTiming(entry).seconds << '\n';
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (failed(summarize(out, entry, "argument", type,
                         entry.getArgAttrDict(index))))
      return failure();
  for (auto [index, type] : llvm::enumerate(entry.getResultTypes()))
    if (failed(summarize(out, entry, "result", type,
                         entry.getResultAttrDict(index))))
      return failure();

  // A swap has another op's location, but its time is not that op's.
  version.module->walk([](SwapOpInterface swap) {
    if (auto label = dyn_cast<OpaqueLoc>(swap.getLoc()))
      swap->setLoc(label.getFallbackLocation());
  });
  return success();
}

namespace {
class Describer : public PassInstrumentation {
public:
  explicit Describer(std::function<void()> describe)
      : describe(std::move(describe)) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getArgument() == "stow-lower-gpu")
      describe();
  }

private:
  std::function<void()> describe;
};
} // namespace

/// Runs a pipeline that ends in the gpu dialect, and describes its plan.
static LogicalResult run(PassManager &pm, Version &version,
                         const PipelineOptions &options) {
  LogicalResult described = failure();
  pm.addInstrumentation(std::make_unique<Describer>(
      [&] { described = describe(version, options); }));
  return failed(pm.run(*version.module)) ? failure() : described;
}

static void removeCapacities(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](PoolAttr pool) {
    return PoolAttr::get(pool.getContext(), pool.getName(), pool.getSpace(),
                         std::nullopt, pool.getAlignment(), pool.getGranule(),
                         pool.getSpare(), pool.getReserved());
  });
  replacer.replaceElementsIn(module);
}

/// Makes `planned` tell the harness which op each kernel, copy and loop is.
/// Returns the bufferized ops by their numbers.
static SmallVector<Operation *> noteOps(ModuleOp planned) {
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(planned.getLoc(), planned.getBody());
  auto declare = [&](StringRef name) {
    auto function =
        func::FuncOp::create(b, name, b.getFunctionType(b.getI64Type(), {}));
    function.setPrivate();
    return function;
  };
  func::FuncOp note = declare("stowNoteOp"), enter = declare("stowEnterLoop"),
               leave = declare("stowLeaveLoop");

  SmallVector<Operation *> ops;
  DenseMap<Operation *, int64_t> numbers;
  for (auto function : planned.getOps<func::FuncOp>())
    function.walk([&](Operation *work) {
      auto *op =
          OpaqueLoc::getUnderlyingLocationOrNull<Operation *>(work->getLoc());
      if (!op ||
          !isa<gpu::LaunchFuncOp, gpu::MemcpyOp, LoopLikeOpInterface>(work) ||
          !op->getParentOfType<FunctionOpInterface>())
        return;
      auto [entry, isNew] = numbers.try_emplace(op, ops.size());
      if (isNew)
        ops.push_back(op);
      b.setInsertionPoint(work);
      Value number = arith::ConstantIntOp::create(b, entry->second, 64);
      bool isLoop = isa<LoopLikeOpInterface>(work);
      func::CallOp::create(b, isLoop ? enter : note, number);
      b.setInsertionPointAfter(work);
      if (isLoop)
        func::CallOp::create(b, leave, number);
    });
  return ops;
}

static std::string getBlank(const Twine &key) {
  return (harness::blankStart + key + "\"").str();
}

/// The module's target with a link of blanks, which no attribute can hold.
static std::string printBlankTarget(ModuleOp module) {
  std::string text = R"(#stow.target<pools = [#stow.pool<name = "device">]>)";
  if (TargetAttr target = getTarget(module)) {
    text.clear();
    llvm::raw_string_ostream(text)
        << TargetAttr::get(module.getContext(), target.getPools(), LinkAttr(),
                           target.getFlops(), target.getBandwidth());
  }
  text.pop_back();
  return text + ", link = #stow.link<to_host = " + getBlank("to_host") +
         ", from_host = " + getBlank("from_host") +
         ", latency = " + getBlank("latency") + ">>";
}

static std::string printBlankModel(ModuleOp model, ArrayRef<Operation *> ops) {
  auto setBlank = [](Operation *op, StringRef name, const Twine &key) {
    op->setAttr(name, StringAttr::get(op->getContext(),
                                      StringRef(getBlank(key)).trim('"')));
  };
  std::string target = printBlankTarget(model);
  setBlank(model, annotation::target, "target");
  for (auto [number, op] : llvm::enumerate(ops))
    setBlank(op, annotation::cost, Twine(number));

  std::string text;
  llvm::raw_string_ostream out(text);
  model.print(out, OpPrintingFlags().assumeVerified());
  std::string blank = getBlank("target");
  return text.replace(text.find(blank), blank.size(), target);
}

static LogicalResult parseOptions(PipelineOptions &options, StringRef text,
                                  Location loc) {
  if (failed(options.parseFromString(text)))
    return failure();
  if (options.arena.hasValue() || options.lower.hasValue())
    return emitError(loc, "stow-gpu sets 'arena' and 'lower' itself");
  if (std::optional<std::string> mistake = options.findMistake())
    return emitError(loc, *mistake);
  // Allocating and pinning the arenas is then not part of the time.
  options.arena = ArenaSource::Argument;
  options.lower = Lowering::Gpu;
  return success();
}

FailureOr<Versions> gpu_tool::planVersions(OwningOpRef<ModuleOp> model,
                                           StringRef text) {
  MLIRContext *context = model->getContext();
  PipelineOptions options;
  if (failed(parseOptions(options, text, UnknownLoc::get(context))))
    return failure();
  if (!findEntry(*model))
    return failure();

  Versions versions;
  SmallVector<OwningOpRef<ModuleOp>> snapshots;
  context->registerActionHandler([&](function_ref<void()> transform,
                                     const tracing::Action &action) {
    transform();
    if (isa<BufferizeTrialAction>(action))
      snapshots.push_back(
          takeSnapshot(cast<Operation *>(action.getContextIRUnits().front())));
  });
  PassManager whole(context);
  versions.planned.module = std::move(model);
  bool isPlanned = succeeded(buildStowPipeline(whole, options)) &&
                   succeeded(run(whole, versions.planned, options));
  context->registerActionHandler(nullptr);
  if (!isPlanned)
    return failure();
  auto bufferized = OpaqueLoc::getUnderlyingLocation<Operation *>(
                        findEntry(*versions.planned.module).getLoc())
                        ->getParentOfType<ModuleOp>();

  options.budget = "";
  options.hostBudget = "";
  options.report = ArrayRef<std::string>();
  versions.unswapped.module = bufferized.clone();
  removeCapacities(*versions.unswapped.module);
  PassManager rest(context);
  if (failed(buildStowPlanPipeline(rest, options)) ||
      failed(run(rest, versions.unswapped, options)))
    return failure();

  versions.blankModel =
      printBlankModel(bufferized, noteOps(*versions.planned.module));
  return versions;
}
