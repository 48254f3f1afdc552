//===- Chain.cpp - Runs of shuffles and casts -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Chain.h"

#include "Dialect/CastRules.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"

using namespace mlir;
using namespace stow;

/// How many ops and readers a rewrite looks at, which keeps its time constant.
/// Earlier ops are simplified first, so a longer run is seldom left.
static constexpr unsigned maxChainLength = 8, maxReaders = 16;

static bool isMarkedLossy(Operation *op) {
  return op && op->getDiscardableAttr(annotation::lossy);
}

bool stow::isPinned(Operation *op) {
  return llvm::any_of(op->getRawDictionaryAttrs(), [](NamedAttribute attr) {
    return attr.getName().strref().starts_with("stow.") &&
           attr.getName() != annotation::lossy;
  });
}

/// The size of a tensor, to weigh one rewrite against another. Every dynamic
/// extent is given the same guess.
static double estimateBytes(ArrayRef<int64_t> shape, Type element) {
  // Building a data layout is slow, and the common types do not need one.
  double bytes = element.isIntOrFloat()
                     ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)
                     : getElementStride(element, DataLayout()).value_or(1);
  for (int64_t size : shape)
    bytes *= ShapedType::isStatic(size) ? size : nominalExtent;
  return bytes;
}

double stow::getBytesMoved(const ShuffleMap &map, Type element) {
  if (map.isView())
    return 0;
  // A dynamic result counts as large as its source, since sizes are guesses.
  double read = estimateBytes(map.sourceShape, element);
  if (!ShapedType::isStaticShape(map.resultShape))
    return 2 * read;
  return read + estimateBytes(map.resultShape, element);
}

namespace {
/// A cast, or else a shuffle.
struct Step {
  std::optional<Cast> conversion;
  /// Whether the cast's rounding may be skipped, and whether it says so itself.
  bool isLossy = false, isMarked = false;

  ShuffleMap map;
  LayoutAttr from, to;
  Attribute sourceEncoding, resultEncoding;
};

/// Steps applied to a tensor, detached from the IR so that they can be tried.
class Chain {
public:
  Chain(ArrayRef<Operation *> ops, bool lossy);

  void simplify();
  double getCost() const;
  size_t size() const { return steps.size(); }
  Value build(OpBuilder &builder, Location loc) const;

private:
  std::optional<Step> mergeShuffles(const Step &first, const Step &second,
                                    bool isAtSource) const;
  void mergeNeighbours();
  bool swapWithNext(size_t index);
  void sinkShuffles();
  void hoistShuffle(size_t index);

  TypedValue<RankedTensorType> source;
  std::vector<Step> steps;
};
} // namespace

Chain::Chain(ArrayRef<Operation *> ops, bool lossy)
    : source(cast<TypedValue<RankedTensorType>>(ops.front()->getOperand(0))) {
  steps.reserve(ops.size());
  for (Operation *op : ops) {
    Step &step = steps.emplace_back();
    if (auto typecvt = dyn_cast<TypecvtOp>(op)) {
      step.conversion = getCast(typecvt);
      step.isMarked = isMarkedLossy(op);
      step.isLossy = lossy || step.isMarked;
      continue;
    }
    auto shuffle = cast<ShuffleOp>(op);
    step.map = getMap(shuffle);
    step.from = shuffle.getFromAttr();
    step.to = shuffle.getToAttr();
    step.sourceEncoding = shuffle.getSource().getType().getEncoding();
    step.resultEncoding = shuffle.getType().getEncoding();
  }
}

double Chain::getCost() const {
  ArrayRef<int64_t> shape = source.getType().getShape();
  Type element = source.getType().getElementType();
  // Dynamic tensors all get the source's size, however they are reshaped.
  double count = estimateBytes(shape, element) / estimateBytes({}, element);
  double cost = 0;
  for (const Step &step : steps) {
    double read = count * estimateBytes({}, element);
    if (step.conversion)
      element = step.conversion->result.type;
    else if (ShapedType::isStaticShape(step.map.resultShape))
      count = ShapedType::getNumElements(step.map.resultShape);
    if (step.conversion || !step.map.isView())
      cost += read + count * estimateBytes({}, element);
  }
  return cost;
}

std::optional<Step> Chain::mergeShuffles(const Step &first, const Step &second,
                                         bool isAtSource) const {
  // Casts keep extents, so the source's are those of the first shuffle.
  std::optional<ShuffleMap> map =
      compose(first.map, second.map, isAtSource ? Value(source) : Value());
  if (!map)
    return std::nullopt;
  Step step;
  step.map = std::move(*map);
  step.sourceEncoding = first.sourceEncoding;
  step.resultEncoding = second.resultEncoding;

  // Layouts are only labels: they stay if the composed map bears them out.
  auto from = first.from ? first.from
                         : cast_if_present<LayoutAttr>(step.sourceEncoding);
  auto to =
      second.to ? second.to : cast_if_present<LayoutAttr>(step.resultEncoding);
  if (from && to && convertsLayouts(step.map, from, to)) {
    step.from = from;
    step.to = to;
  } else if (step.sourceEncoding && step.resultEncoding) {
    return std::nullopt;
  }
  return step;
}

static std::optional<Step> mergeCastSteps(const Step &first,
                                          const Step &second) {
  const Cast &early = *first.conversion, &late = *second.conversion;
  Step step;
  step.isLossy = second.isLossy && (first.isLossy || early.isExact());
  step.isMarked = second.isMarked && (first.isMarked || early.isExact());
  // A change of signedness in between is not a rounding, so it stays.
  if (first.isLossy && early.result == late.source) {
    step.conversion = {early.source, late.result, late.rounding, late.overflow};
    if (early.source == late.result)
      step.conversion = {early.source, early.source};
    else if (late.isExact() && !early.isExact() && late.result.isInteger())
      step.conversion = {early.source, late.result, early.rounding,
                         early.overflow};
    return step;
  }
  step.conversion = mergeCasts(early, late);
  return step.conversion ? std::optional(step) : std::nullopt;
}

static bool isIdentity(const Step &step) {
  if (step.conversion)
    return step.conversion->isIdentity();
  return step.sourceEncoding == step.resultEncoding && step.map.isIdentity();
}

void Chain::mergeNeighbours() {
  std::vector<Step> merged;
  merged.reserve(steps.size());
  for (Step &step : steps) {
    while (!merged.empty() && !isIdentity(step) &&
           !merged.back().conversion == !step.conversion) {
      auto isCast = [](const Step &other) { return other.conversion; };
      std::optional<Step> both =
          step.conversion
              ? mergeCastSteps(merged.back(), step)
              : mergeShuffles(merged.back(), step,
                              llvm::all_of(llvm::drop_end(merged), isCast));
      if (!both)
        break;
      step = std::move(*both);
      merged.pop_back();
    }
    if (!isIdentity(step))
      merged.push_back(std::move(step));
  }
  steps = std::move(merged);
}

/// What `conversion` makes of a padding value, if that can be padded with.
static TypedAttr convertPadding(const Cast &conversion, TypedAttr value) {
  TypedAttr result = conversion.evaluate(value);
  if (conversion.result.isQuantized() &&
      result != getZeroPoint(conversion.result.type))
    return {};
  return result;
}

/// Swaps a shuffle and a cast, in either order, if the result stays the same.
bool Chain::swapWithNext(size_t index) {
  Step &first = steps[index], &second = steps[index + 1];
  if (!first.conversion == !second.conversion)
    return false;
  const Cast &conversion =
      first.conversion ? *first.conversion : *second.conversion;
  ShuffleMap &map = first.conversion ? second.map : first.map;
  if (conversion.isPerAxis())
    return false;

  TypedAttr value;
  if (map.pads()) {
    value = convertPadding(second.conversion
                               ? conversion
                               : Cast{conversion.result, conversion.source},
                           map.padValue);
    if (!value ||
        (first.conversion && convertPadding(conversion, value) != map.padValue))
      return false;
  }
  map.padValue = value;
  std::swap(first, second);
  return true;
}

void Chain::sinkShuffles() {
  for (size_t index = 1; index < steps.size(); ++index)
    if (steps[index].conversion)
      for (size_t at = index; at > 0 && swapWithNext(at - 1);)
        --at;
}

/// Moves a shuffle up past casts, to the place where the chain costs least.
void Chain::hoistShuffle(size_t index) {
  if (index == 0 || steps[index].map.isView())
    return;
  double leastCost = getCost();
  size_t best = index;
  TypedAttr padValue = steps[index].map.padValue;
  for (; index > 0 && swapWithNext(index - 1); --index) {
    if (double cost = getCost(); cost < leastCost) {
      leastCost = cost;
      best = index - 1;
      padValue = steps[best].map.padValue;
    }
  }
  std::rotate(steps.begin() + index, steps.begin() + index + 1,
              steps.begin() + best + 1);
  steps[best].map.padValue = padValue;
}

void Chain::simplify() {
  mergeNeighbours();
  if (llvm::all_equal(llvm::map_range(
          steps, [](const Step &step) { return !step.conversion; })))
    return;
  sinkShuffles();
  mergeNeighbours();
  for (size_t index : llvm::seq(steps.size()))
    if (!steps[index].conversion)
      hoistShuffle(index);
}

Value Chain::build(OpBuilder &builder, Location loc) const {
  Value value = source;
  for (const Step &step : steps) {
    if (!step.conversion) {
      value = createShuffle(builder, loc, value, step.map, step.resultEncoding,
                            step.from, step.to);
      continue;
    }
    TypecvtOp op = createTypecvt(builder, loc, value, *step.conversion);
    if (step.isMarked)
      op->setDiscardableAttr(annotation::lossy, builder.getUnitAttr());
    value = op;
  }
  return value;
}

bool stow::isChainLink(Operation *op) {
  return isShuffleOrCast(op) && !isPinned(op) &&
         !(isa<ShuffleOp>(op) && isMarkedLossy(op));
}

bool stow::isLossyBoundary(Operation *op) {
  return isMarkedLossy(op) && !isa<TypecvtOp>(op);
}

/// Whether `op` is likely to die once each of its readers is simplified.
static bool feedsOnlyLinks(Operation *op) {
  unsigned seen = 0;
  for (Operation *user : op->getUsers()) {
    if (!isChainLink(user) || user->getBlock() != op->getBlock())
      return false;
    if (++seen == maxReaders)
      break;
  }
  return true;
}

LogicalResult stow::simplifyChain(RewriterBase &rewriter, Operation *last,
                                  bool lossy) {
  if (!isChainLink(last) || last->use_empty())
    return failure();

  // The last `dying` ops have no other reader, and go with the chain.
  SmallVector<Operation *> ops{last};
  size_t dying = 1;
  while (ops.size() < maxChainLength) {
    Operation *previous = ops.back()->getOperand(0).getDefiningOp();
    if (!isChainLink(previous))
      break;
    dying += dying == ops.size() && previous->hasOneUse() &&
             previous->getBlock() == last->getBlock();
    ops.push_back(previous);
  }
  lossy = lossy || isLossyBoundary(ops.back()->getOperand(0).getDefiningOp()) ||
          llvm::all_of(last->getUsers(), isLossyBoundary);
  std::reverse(ops.begin(), ops.end());

  std::optional<Chain> best;
  ArrayRef<Operation *> dead = ArrayRef(ops).take_back(dying);
  std::pair<double, size_t> bestScore(0, dying);
  for (size_t length = dying; length <= ops.size(); ++length) {
    ArrayRef<Operation *> window = ArrayRef(ops).take_back(length);
    Chain chain(window, lossy);
    // What the dying ops cost is counted in this window's guess of the sizes.
    double deadCost = chain.getCost();
    if (length > dying)
      deadCost -= Chain(window.drop_back(dying), lossy).getCost();
    chain.simplify();
    std::pair score(chain.getCost() - deadCost, chain.size());
    // Accept a tie that bypasses a shared op, which dies if all readers do so.
    if (score < bestScore || (score == bestScore && !best && length > dying &&
                              feedsOnlyLinks(ops[ops.size() - dying - 1]))) {
      bestScore = score;
      best = std::move(chain);
    }
  }
  if (!best)
    return failure();

  rewriter.setInsertionPoint(last);
  rewriter.replaceOp(last, best->build(rewriter, last->getLoc()));
  for (Operation *op : llvm::reverse(dead.drop_back()))
    if (op->use_empty())
      rewriter.eraseOp(op);
  return success();
}
