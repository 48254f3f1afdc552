//===- ModulePlanner.cpp - Plans a module along its call graph
//---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/ModulePlanner.h"

#include "Allocation/Steps.h"
#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

static int64_t addSaturating(int64_t a, int64_t b) {
  return a > INT64_MAX - b ? INT64_MAX : a + b;
}

const FramePlan *FunctionPlan::getScratch(unsigned pool) const {
  auto frame = llvm::find_if(frames, [&](const FramePlan &frame) {
    return frame.pool == pool && frame.isScratch();
  });
  return frame == frames.end() ? nullptr : &*frame;
}

int64_t FunctionPlan::getTotal(unsigned pool) const {
  const FramePlan *scratch = getScratch(pool);
  return addSaturating(addSaturating(heap[pool].peak, counted[pool]),
                       scratch ? scratch->size : 0);
}

MemRefType ModulePlan::getType(const FramePlan &frame) const {
  const Pool &pool = pools[frame.pool];
  return MemRefType::get({frame.size},
                         IntegerType::get(pool.name.getContext(), 8),
                         MemRefLayoutAttrInterface(), pool.space);
}

namespace {
/// Upstream's call graph does not lead to private functions without callers.
struct CallNode {
  FunctionOpInterface function;
  SmallVector<CallNode *> callees;
};
} // namespace

template <>
struct llvm::GraphTraits<CallNode *> {
  using NodeRef = CallNode *;
  using ChildIteratorType = CallNode **;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  // NOLINTBEGIN(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef node) {
    return node->callees.begin();
  }
  static ChildIteratorType child_end(NodeRef node) {
    return node->callees.end();
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace {
class ModulePlanner {
public:
  ModulePlanner(ModuleOp module, const PlannerOptions &options,
                const PlanObserver &observer)
      : module(module), options(options), observer(observer) {}

  FailureOr<ModulePlan> run();

private:
  struct Function {
    CallNode node;
    CalleeSummary summary;
    /// An index into the plan's functions.
    std::optional<size_t> plan;
    bool isCalled = false;
    /// Something other than a plain call names it.
    bool hasFixedSignature = false;
    /// A caller cannot plan a frame for its results.
    bool keepsResults = false;
    /// The functions whose global arenas it reaches.
    SetVector<Operation *> reachedGlobals;
  };

  void findFunctions();
  void findIndirectCallees();
  const CalleeSummary *summarizeIndirect(CallOpInterface call);
  Function *getCallee(CallOpInterface call);
  HeapUsage getCalleeUsage(CallOpInterface call, unsigned pool);
  void summarizeRecursion(ArrayRef<FunctionOpInterface> cycle);
  bool giveUpResultFrames(const FunctionPlan &caller);
  LogicalResult addGlobals(FunctionAnalysis &analysis, FunctionPlan &caller);
  LogicalResult planFunction(FunctionOpInterface function, bool isRecursive);

  ModuleOp module;
  const PlannerOptions &options;
  const PlanObserver &observer;
  SymbolTableCollection symbols;
  llvm::MapVector<Operation *, Function> functions;
  /// Calls every function that has a body.
  CallNode root;
  std::function<const CalleeSummary *(CallOpInterface)> lookup =
      [this](CallOpInterface call) {
        Function *callee = getCallee(call);
        return callee ? &callee->summary : summarizeIndirect(call);
      };
  /// For a function type, all that its values may be, and their joint summary.
  llvm::MapVector<Type, std::pair<SetVector<Function *>, CalleeSummary>>
      indirect;
  ModulePlan plan;
  bool startsOver = false;
};
} // namespace

ModulePlanner::Function *ModulePlanner::getCallee(CallOpInterface call) {
  auto *callee = functions.find(call.resolveCallableInTable(&symbols));
  return callee == functions.end() ? nullptr : &callee->second;
}

void ModulePlanner::findFunctions() {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (!function)
      return isa<ModuleOp>(op) ? WalkResult::advance() : WalkResult::skip();
    // A function that promises no fresh result is as good as unknown.
    CalleeSummary summary{
        {function.getNumArguments(), CalleeSummary::Argument()}};
    bool promises = false;
    for (unsigned index : llvm::seq(function.getNumResults())) {
      CalleeSummary::Result &result = summary.results.emplace_back();
      result.fresh = function.getResultAttr(index, annotation::owned) &&
                     isa<MemRefType>(function.getResultTypes()[index]);
      result.foreign = result.isOpaque = !result.fresh;
      promises |= result.fresh;
      if (!result.fresh)
        llvm::append_range(result.arguments,
                           llvm::seq(function.getNumArguments()));
    }
    for (auto [argument, result] : getAliases(function)) {
      summary.results[result] = {{argument}};
      promises = true;
    }
    if (!function.isExternal() || promises)
      functions[op].summary = std::move(summary);
    return WalkResult::skip();
  });

  for (auto &[op, function] : functions) {
    function.node.function = cast<FunctionOpInterface>(op);
    if (function.node.function.isExternal())
      continue;
    root.callees.push_back(&function.node);
    function.hasFixedSignature =
        !isa<FunctionType>(function.node.function.getFunctionType()) ||
        llvm::any_of(function.node.function.getResultTypes(), isToken);
    op->walk([&, &callees = function.node.callees](CallOpInterface call) {
      if (Function *callee = getCallee(call))
        if (!cast<FunctionOpInterface>(call.resolveCallableInTable(&symbols))
                 .isExternal())
          callees.push_back(&callee->node);
    });
  }

  module.walk([&](Operation *user) {
    auto call = dyn_cast<CallOpInterface>(user);
    user->getAttrDictionary().walk<WalkOrder::PreOrder>(
        [&](SymbolRefAttr name) {
          auto *named =
              functions.find(symbols.lookupNearestSymbolFrom(user, name));
          if (named == functions.end())
            return WalkResult::skip();

          bool isPlainCall =
              call && getCallee(call) == &named->second &&
              functions.contains(user->getParentOfType<FunctionOpInterface>());
          (isPlainCall ? named->second.isCalled
                       : named->second.hasFixedSignature) = true;
          return WalkResult::skip();
        });
  });
}

/// Finds the callees of each indirect call that gives buffers, unless a
/// function of its type may come from outside the module.
void ModulePlanner::findIndirectCallees() {
  DenseSet<Type> foreign;
  auto visit = [&](Value value, bool isPassedOn) {
    auto type = dyn_cast<FunctionType>(value.getType());
    if (!type || isPassedOn)
      return;
    auto constant = value.getDefiningOp<func::ConstantOp>();
    auto *named = functions.find(
        constant
            ? symbols.lookupNearestSymbolFrom(constant, constant.getValueAttr())
            : nullptr);
    if (named == functions.end() || named->second.node.function.isExternal())
      foreign.insert(type);
    else if (llvm::any_of(type.getResults(), llvm::IsaPred<BaseMemRefType>))
      indirect[type].first.insert(&named->second);
  };
  module.walk([&](Operation *op) {
    auto call = dyn_cast<CallOpInterface>(op);
    Function *callee = call ? getCallee(call) : nullptr;
    bool passesOn = isa<RegionBranchOpInterface, SelectLikeOpInterface>(op);
    for (Value result : op->getResults())
      visit(result,
            passesOn || (callee && !callee->node.function.isExternal()));
    if (auto *own = functions.find(op); own != functions.end())
      passesOn = cast<SymbolOpInterface>(op).isPrivate() &&
                 !own->second.hasFixedSignature;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          visit(argument, passesOn || !block.isEntryBlock());
  });
  indirect.remove_if(
      [&](auto &entry) { return foreign.contains(entry.first); });

  for (auto &[op, function] : functions)
    op->walk([&, &callees = function.node.callees](func::CallIndirectOp call) {
      for (Function *callee : indirect.lookup(call.getCallee().getType()).first)
        callees.push_back(&callee->node);
    });
}

/// Allows for each callee. A result may also be any argument, as the verifier
/// takes it to be.
const CalleeSummary *ModulePlanner::summarizeIndirect(CallOpInterface call) {
  auto op = dyn_cast<func::CallIndirectOp>(*call);
  auto *entry = indirect.find(op ? op.getCallee().getType() : Type());
  if (entry == indirect.end())
    return nullptr;
  auto &[callees, joint] = entry->second;
  joint = {{op.getArgOperands().size(), CalleeSummary::Argument()},
           callees.front()->summary.results};
  for (Function *callee : callees) {
    for (auto [all, one] :
         llvm::zip_equal(joint.arguments, callee->summary.arguments))
      all = {all.escapes || one.escapes,
             std::max(all.alignment, one.alignment)};
    for (auto [all, one] :
         llvm::zip_equal(joint.results, callee->summary.results)) {
      all.merge(one);
      all.size =
          all.size && one.size ? std::max(all.size, one.size) : std::nullopt;
    }
  }
  CalleeSummary::Result passed;
  passed.foreign = true;
  for (auto [index, type] : llvm::enumerate(op.getArgOperands().getTypes()))
    if (isa<BaseMemRefType>(type))
      passed.arguments.push_back(index);
  if (passed.hasAlternatives())
    for (CalleeSummary::Result &result : joint.results)
      result.merge(passed);
  return &joint;
}

HeapUsage ModulePlanner::getCalleeUsage(CallOpInterface call, unsigned pool) {
  HeapUsage usage;
  Function *callee = getCallee(call);
  if (!isa<SymbolRefAttr>(call.getCallableForCallee())) {
    usage.unbounded = {call, "the callee is not known"};
  } else if (callee && callee->plan) {
    const FunctionPlan &calleePlan = plan.functions[*callee->plan];
    const FramePlan *scratch = calleePlan.getScratch(pool);
    const HeapUsage &heap = calleePlan.heap[pool];
    usage.peak = heap.peak;
    usage.leftOver = heap.leftOver;
    usage.unbounded = heap.unbounded;
    if (options.arena == ArenaSource::Global)
      usage.peak = 0;
    else if (scratch && scratch->kind == FramePlan::Kind::Arena)
      usage.peak = addSaturating(usage.peak, scratch->size);
  }
  return usage;
}

/// Starts from the best case, and weakens the summaries until they hold.
void ModulePlanner::summarizeRecursion(ArrayRef<FunctionOpInterface> cycle) {
  for (FunctionOpInterface function : cycle) {
    CalleeSummary &summary = functions[function].summary;
    summary = {{function.getNumArguments(), CalleeSummary::Argument()}};
    for (Type type : function.getResultTypes())
      summary.results.push_back({{}, /*fresh=*/isa<MemRefType>(type)});
  }
  auto settle = [&] {
    for (bool changed = true; std::exchange(changed, false);)
      for (FunctionOpInterface function : cycle) {
        CalleeSummary next = summarizeFlow(FunctionAnalysis(function, lookup));
        CalleeSummary &summary = functions[function].summary;
        changed |= next.arguments != summary.arguments;
        summary.arguments = std::move(next.arguments);
        for (auto [result, more] : llvm::zip(summary.results, next.results))
          changed |= result.merge(more);
      }
  };
  settle();
  // A result may have seemed new only because a call was taken to be fresh.
  for (FunctionOpInterface function : cycle)
    for (CalleeSummary::Result &result : functions[function].summary.results)
      result = {result.arguments, result.fresh, result.foreign};
  settle();
}

/// A program may free a result, which frees a frame on the heap only if the
/// frame is that result. Other callees go back to allocating their results.
bool ModulePlanner::giveUpResultFrames(const FunctionPlan &caller) {
  for (const BufferPlan &buffer : caller.buffers) {
    if (buffer.site.kind != Site::Kind::Frame ||
        buffer.placement == BufferPlan::Placement::Slot ||
        (buffer.needsFree && !buffer.mayBeReturned))
      continue;
    Function *callee = getCallee(cast<CallOpInterface>(buffer.site.op));
    const CalleeSummary::Frame &frame =
        callee->summary.frames[buffer.site.index];
    if (!frame.results.empty() && !frame.isWholeResult)
      startsOver = callee->keepsResults = true;
  }
  return startsOver;
}

/// Global arenas take their bytes all the time, and serve one run at a time.
LogicalResult ModulePlanner::addGlobals(FunctionAnalysis &analysis,
                                        FunctionPlan &caller) {
  SetVector<Operation *> reached;
  for (Operation *op : analysis.timeline.getOps()) {
    auto call = dyn_cast<CallOpInterface>(op);
    Function *callee = call ? getCallee(call) : nullptr;
    if (!callee || callee->reachedGlobals.empty())
      continue;
    if (analysis.lifetimes.isConcurrent() ||
        op->getParentWithTrait<OpTrait::HasParallelRegion>())
      return op->emitError("with arena=global the callee cannot run twice at "
                           "once, as it may here; make it private");
    reached.insert_range(callee->reachedGlobals);
  }
  for (Operation *function : reached)
    for (const FramePlan &frame :
         plan.functions[*functions[function].plan].frames)
      if (HeapUsage &usage = caller.heap[frame.pool];
          frame.kind == FramePlan::Kind::Arena) {
        usage.peak = addSaturating(usage.peak, frame.size);
        usage.atPeak.emplace_back(function, frame.size);
      }
  if (llvm::any_of(caller.frames, [](const FramePlan &frame) {
        return frame.kind == FramePlan::Kind::Arena;
      }))
    reached.insert(caller.function);
  functions[caller.function].reachedGlobals = std::move(reached);
  return success();
}

LogicalResult ModulePlanner::planFunction(FunctionOpInterface function,
                                          bool isRecursive) {
  Function &info = functions[function];
  FunctionPlan result;
  result.function = function;
  result.isEntry = !cast<SymbolOpInterface>(*function).isPrivate() ||
                   !info.isCalled || info.hasFixedSignature;
  CallingContext context;
  context.isRecursive = isRecursive;
  context.takesResultFrames =
      !result.isEntry && !isRecursive && !info.keepsResults;
  context.takesScratchFrames =
      !result.isEntry ||
      (options.arena == ArenaSource::Argument && !info.hasFixedSignature);

  FunctionAnalysis analysis(function, lookup);
  CalleeSummary summary = summarizeFlow(analysis);
  if (failed(placeSites(analysis, summary, context, plan.pools, result)))
    return failure();
  if (giveUpResultFrames(result))
    return success();
  planFrees(analysis, result);

  for (unsigned pool : llvm::seq<unsigned>(plan.pools.size())) {
    result.heap.push_back(measureHeap(analysis, result, pool,
                                      [&](CallOpInterface call, unsigned pool) {
                                        return getCalleeUsage(call, pool);
                                      }));
    if (HeapUsage &usage = result.heap.back(); isRecursive && usage.peak > 0)
      usage.unbounded = {usage.atPeak.front().first,
                         "its function is recursive"};
  }
  countGivenBuffers(analysis, plan.pools, options.counted, symbols, result);
  if (options.arena == ArenaSource::Global &&
      failed(addGlobals(analysis, result)))
    return failure();
  if (failed(solveFrames(analysis, plan.pools, options, observer, result)))
    return failure();

  if (observer.onFunction)
    observer.onFunction(analysis, result);
  summarizePlan(analysis, result, plan, summary);
  info.summary = std::move(summary);
  info.plan = plan.functions.size();
  plan.functions.push_back(std::move(result));
  return success();
}

/// The members of a cycle that were planned first did not see the others.
static void shareUnboundedUsage(MutableArrayRef<FunctionPlan> cycle) {
  for (size_t pool : llvm::seq(cycle.front().heap.size())) {
    Cause unbounded;
    for (const FunctionPlan &member : cycle)
      unbounded = unbounded ? unbounded : member.heap[pool].unbounded;
    for (FunctionPlan &member : cycle)
      member.heap[pool].unbounded = unbounded;
  }
}

FailureOr<ModulePlan> ModulePlanner::run() {
  plan.pools = getPools(module, options);
  plan.counted = options.counted;
  findFunctions();
  findIndirectCallees();

  SmallVector<std::pair<SmallVector<FunctionOpInterface, 1>, bool>> cycles;
  for (auto cycle = llvm::scc_begin(&root); !cycle.isAtEnd(); ++cycle)
    if (cycle->front() != &root)
      cycles.emplace_back(
          llvm::map_to_vector<1>(*cycle,
                                 [](CallNode *node) { return node->function; }),
          cycle.hasCycle());

  do {
    startsOver = false;
    plan.functions.clear();
    for (Function &function : llvm::make_second_range(functions))
      function.plan.reset();
    for (auto &[members, isRecursive] : cycles) {
      if (isRecursive && !startsOver)
        summarizeRecursion(members);
      for (FunctionOpInterface function : members)
        if (!startsOver && failed(planFunction(function, isRecursive)))
          return failure();
      if (isRecursive && !startsOver)
        shareUnboundedUsage(
            MutableArrayRef(plan.functions).take_back(members.size()));
    }
  } while (startsOver);
  return std::move(plan);
}

Operation *stow::findUnplannableOp(ModuleOp module, ArenaSource arena) {
  Operation *found = nullptr;
  module.walk([&](Operation *op) {
    bool needsOwnRun =
        isa<ModuleOp>(op) && op != module &&
        (op->hasAttr(annotation::target) || arena == ArenaSource::Global);
    if (!found && (isa<SlotOp>(op) || needsOwnRun))
      found = op;
  });
  return found;
}

FailureOr<ModulePlan> stow::planModule(ModuleOp module,
                                       const PlannerOptions &options,
                                       const PlanObserver &observer) {
  return ModulePlanner(module, options, observer).run();
}
