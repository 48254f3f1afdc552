//===- PlanQueryTest.cpp - Reading a planned function ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/PlanQuery.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/Registration.h"

#include "gmock/gmock.h"

using namespace mlir;
using namespace stow;

using Kind = PlannedArena::Kind;

namespace {
class Query : public testing::Test {
protected:
  Query() {
    DialectRegistry registry;
    registry
        .insert<func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
    registerStowDialect(registry);
    context.appendDialectRegistry(registry);
  }

  PlanQuery plan(StringRef text, ArenaSource arena = ArenaSource::Alloc) {
    module = parseSourceString<ModuleOp>(text, &context);
    PassManager pm(&context);
    PipelineOptions options;
    options.arena = arena;
    options.lower = Lowering::None;
    EXPECT_TRUE(succeeded(buildStowPlanPipeline(pm, options)));
    EXPECT_TRUE(succeeded(pm.run(*module)));
    return PlanQuery(module->lookupSymbol("f"));
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};

TEST_F(Query, ReadsArenasSlotsAndSwapsInEachMode) {
  for (auto [source, kind] : {std::pair(ArenaSource::Alloc, Kind::Alloc),
                              std::pair(ArenaSource::Argument, Kind::Argument),
                              std::pair(ArenaSource::Global, Kind::Global)}) {
    PlanQuery query = plan(R"(
      func.func @f(%x: memref<16xf32>, %far: memref<16xf32> {stow.pool = "host"}) {
        %a = memref.alloc() {alignment = 128, stow.offset = 128} : memref<32xf32>
        %host = memref.alloc() {stow.pool = "host"} : memref<16xf32>
        %half = memref.subview %a[16] [16] [1]
            : memref<32xf32> to memref<16xf32, strided<[1], offset: 16>>
        %in = stow.swap_in %far to %half
            : memref<16xf32> to memref<16xf32, strided<[1], offset: 16>>
        stow.wait %in
        %out = stow.swap_out %x to %host : memref<16xf32> to memref<16xf32>
        stow.wait %out
        return
      })",
                           source);
    ASSERT_THAT(query.getArenas(), testing::SizeIs(2));
    EXPECT_EQ(query.getArenas()[0].kind, kind);
    EXPECT_EQ(query.getArenaSize("device"), 256);
    EXPECT_EQ(query.getArenaSize("host"), 64);
    EXPECT_EQ(query.getArenaSize("other"), 0);
    EXPECT_EQ(query.getArenaAlignment(), 128);

    ASSERT_THAT(query.getSwaps(), testing::SizeIs(2));
    const PlannedSwap &in = query.getSwaps()[0], &out = query.getSwaps()[1];
    ASSERT_TRUE(!in.isToHost && in.device && !in.host);
    EXPECT_THAT(in.device->offsets, testing::ElementsAre(128));
    EXPECT_EQ(in.device->size, 128);
    EXPECT_EQ(in.size, 64);
    EXPECT_EQ(in.wait, in.op->getNextNode());
    ASSERT_TRUE(out.isToHost && out.host && !out.device);
    EXPECT_EQ(out.host->arena->pool.getValue(), "host");
  }
}

TEST_F(Query, LanesAndLentResultsAddNothingToTheirPool) {
  PlanQuery query = plan(R"(
    module attributes {stow.target = #stow.target<pools = [
        #stow.pool<name = "dram">, #stow.pool<name = "sram", space = 1>]>} {
      func.func @f(%x: memref<16xf32>) -> memref<16xf32> {
        %a = memref.alloc() : memref<16xf32>
        memref.copy %x, %a : memref<16xf32> to memref<16xf32>
        scf.forall (%i) in (4) {
          %mine = memref.alloc() : memref<16xf32, 1>
          memref.copy %a, %mine : memref<16xf32> to memref<16xf32, 1>
        }
        %result = memref.alloc() : memref<16xf32>
        memref.copy %x, %result : memref<16xf32> to memref<16xf32>
        return %result : memref<16xf32>
      }
    })");
  EXPECT_EQ(query.getArenaSize("dram"), 0);
  EXPECT_EQ(query.getArenaSize("sram"), 4 * 64);
  std::vector<std::pair<Kind, std::string>> homes;
  for (const PlannedSlot &slot : query.getSlots())
    homes.emplace_back(slot.arena->kind, slot.arena->pool.str());
  using testing::Pair;
  EXPECT_THAT(homes, testing::ElementsAre(
                         Pair(Kind::Result, "dram"), Pair(Kind::Alloc, "sram"),
                         Pair(Kind::Lane, "sram"), Pair(Kind::Result, "dram")));
}

TEST_F(Query, ADeclarationHasNoPlan) {
  PlanQuery query = plan("func.func private @f(memref<4xf32>)");
  EXPECT_TRUE(query.getArenas().empty() && query.getSlots().empty());
}
} // namespace
