//===- DumpPartitions.cpp - Write partitions to a file --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// docs/partitions.md gives the two formats, JSON and Graphviz.

#include "Analysis/Tensors/OpGraph.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Transforms/PartitionPasses.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/GraphWriter.h"
#include "llvm/Support/JSON.h"

namespace stow {
#define GEN_PASS_DEF_DUMPPARTITIONSPASS
#include "stow/Transforms/PartitionPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct Group {
  SmallVector<Operation *> ops;
  Boundary boundary;
};

/// The partitions of one function. A value has one number on both sides of a
/// partition's boundary.
class FunctionView {
public:
  explicit FunctionView(FunctionOpInterface function);

  unsigned getNumber(Value value);

  std::vector<Group> groups;
  /// The ops of no partition.
  std::vector<Operation *> others;
  /// By number, as far as numbers have been asked for.
  std::vector<Value> values;

private:
  void collect(Operation *parent);

  DenseMap<Attribute, unsigned> groupOfLabel;
  DenseMap<Value, unsigned> numbers;
};
} // namespace

FunctionView::FunctionView(FunctionOpInterface function) {
  for (Value argument : function.getArguments())
    getNumber(argument);
  collect(function);
  for (unsigned index : llvm::make_second_range(groupOfLabel))
    groups[index].boundary = getBoundary(groups[index].ops);
}

void FunctionView::collect(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Operation &op : region.getOps()) {
      if (auto partition = dyn_cast<PartitionOp>(op)) {
        groups.push_back({llvm::to_vector(llvm::make_pointer_range(
                              partition.getBody()->without_terminator())),
                          {partition.getInputs(), partition.getOutputs()}});
      } else if (Attribute label = op.getAttr(annotation::partition)) {
        auto [entry, isNew] = groupOfLabel.try_emplace(label, groups.size());
        (isNew ? groups.emplace_back() : groups[entry->second])
            .ops.push_back(&op);
      } else {
        others.push_back(&op);
        if (isa<RegionBranchOpInterface, LoopLikeOpInterface>(op))
          collect(&op);
      }
    }
  }
}

/// The value on the other side of a partition's boundary, or null.
static Value crossBoundary(Value value) {
  if (auto partition = value.getDefiningOp<PartitionOp>())
    return partition.getBody()->getTerminator()->getOperand(
        cast<OpResult>(value).getResultNumber());
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto partition =
            dyn_cast<PartitionOp>(argument.getOwner()->getParentOp()))
      return partition.getOperand(argument.getArgNumber());
  return {};
}

unsigned FunctionView::getNumber(Value value) {
  while (Value same = crossBoundary(value))
    value = same;
  auto [entry, isNew] = numbers.try_emplace(value, values.size());
  if (isNew)
    values.push_back(value);
  return entry->second;
}

template <typename Printable>
static std::string toText(Printable printable, AsmState &state) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printable.print(os, state);
  return text;
}

static void printFunctionAsJson(FunctionOpInterface function,
                                llvm::json::OStream &json) {
  FunctionView view(function);
  AsmState state(function.getContext(),
                 OpPrintingFlags().elideLargeElementsAttrs());
  auto printNumbers = [&](StringRef key, ValueRange values) {
    json.attributeBegin(key);
    json.rawValue([&](raw_ostream &os) {
      os << '[';
      llvm::interleaveComma(values, os,
                            [&](Value value) { os << view.getNumber(value); });
      os << ']';
    });
    json.attributeEnd();
  };
  auto printOp = [&](Operation *op) {
    SmallVector<Value> reads;
    forEachRead(op, [&](OpOperand &use) { reads.push_back(use.get()); });
    json.attribute("name", llvm::json::fixUTF8(op->getName().getStringRef()));
    json.attribute("location", toText(LocationAttr(op->getLoc()), state));
    printNumbers("operands", reads);
    printNumbers("results", op->getResults());
    json.attributeObject("attributes", [&] {
      for (NamedAttribute attribute : op->getAttrDictionary())
        json.attribute(llvm::json::fixUTF8(attribute.getName()),
                       toText(attribute.getValue(), state));
    });
  };

  json.attribute("name", llvm::json::fixUTF8(function.getName()));
  json.attributeArray("partitions", [&] {
    for (const Group &group : view.groups)
      json.object([&] {
        printNumbers("inputs", group.boundary.inputs);
        json.attributeArray("ops", [&] {
          for (Operation *op : group.ops)
            json.object([&] { printOp(op); });
        });
        printNumbers("outputs", group.boundary.outputs);
      });
  });
  json.attributeArray("values", [&] {
    for (Value value : view.values)
      json.object([&] {
        json.attribute("type", toText(value.getType(), state));
        if (Attribute constant; matchPattern(value, m_Constant(&constant)))
          json.attribute("constant", toText(constant, state));
      });
  });
}

static void printPartitionsAsJson(Operation *root, raw_ostream &os) {
  llvm::json::OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attributeArray("functions", [&] {
      root->walk([&](FunctionOpInterface function) {
        if (!function.isExternal())
          json.object([&] { printFunctionAsJson(function, json); });
      });
    });
  });
  os << '\n';
}

static void printFunctionAsDot(FunctionOpInterface function, unsigned index,
                               raw_ostream &os) {
  FunctionView view(function);
  auto quote = [](const auto &printable) {
    return '"' + llvm::DOT::EscapeString(llvm::formatv("{0}", printable)) + '"';
  };
  llvm::MapVector<Operation *, std::string> nodes;
  auto printNodes = [&](ArrayRef<Operation *> ops, StringRef indent) {
    for (Operation *op : ops) {
      if (isRemadeInPartitions(op))
        continue;
      std::string name = llvm::formatv("f{0}_op{1}", index, nodes.size());
      os << indent << name << " [label=" << quote(op->getName()) << "];\n";
      nodes[op] = name;
    }
  };

  os << "  subgraph cluster_f" << index << " {\n"
     << "    label=" << quote(function.getName()) << ";\n";
  for (auto [number, group] : llvm::enumerate(view.groups)) {
    os << "    subgraph cluster_f" << index << "_p" << number << " {\n"
       << "      label=\"partition " << number << "\";\n"
       << "      style=filled;\n";
    printNodes(group.ops, "      ");
    os << "    }\n";
  }
  printNodes(view.others, "    ");

  DenseSet<unsigned> arguments;
  for (const auto &node : nodes) {
    auto printEdge = [&](OpOperand &use) {
      unsigned number = view.getNumber(use.get());
      Value value = view.values[number];
      std::string source = nodes.lookup(value.getDefiningOp());
      if (auto argument = dyn_cast<BlockArgument>(value)) {
        source = llvm::formatv("f{0}_value{1}", index, number);
        if (arguments.insert(number).second)
          os << "    " << source << " [shape=ellipse, label=\"argument "
             << argument.getArgNumber() << "\"];\n";
      }
      if (!source.empty())
        os << "    " << source << " -> " << node.second
           << " [label=" << quote(value.getType()) << "];\n";
    };
    forEachRead(node.first, printEdge);
  }
  os << "  }\n";
}

static void printPartitionsAsDot(Operation *root, raw_ostream &os) {
  os << "digraph partitions {\n  node [shape=box];\n";
  unsigned index = 0;
  root->walk([&](FunctionOpInterface function) {
    if (!function.isExternal())
      printFunctionAsDot(function, index++, os);
  });
  os << "}\n";
}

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
