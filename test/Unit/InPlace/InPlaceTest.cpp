//===- InPlaceTest.cpp - Tests of in-place reuse from C++ -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/TensorLoad.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Parser/Parser.h"
#include "stow/Dialect/Interfaces.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace stow;
using testing::ElementsAre;

namespace {
struct NeverInPlace
    : MemoryNeedsOpInterface::ExternalModel<NeverInPlace, linalg::LogOp> {
  bool mayRunInPlace(Operation *) const { return false; }
  void setWorkspaces(Operation *, ValueRange) const {}
};

class InPlace : public testing::Test {
protected:
  InPlace() {
    DialectRegistry registry;
    registry.insert<func::FuncDialect, linalg::LinalgDialect>();
    linalg::registerBufferizableOpInterfaceExternalModels(registry);
    tensor::registerBufferizableOpInterfaceExternalModels(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
  }

  std::vector<int64_t> getLoads() {
    auto module = parseSourceString<ModuleOp>(R"(
      !t = tensor<16xf32>
      func.func @f(%a: !t) -> tensor<4xf32> {
        %e = tensor.empty() : !t
        %0 = linalg.exp ins(%a : !t) outs(%e : !t) -> !t
        %1 = linalg.log ins(%0 : !t) outs(%e : !t) -> !t
        %2 = tensor.extract_slice %1[0] [4] [1] : !t to tensor<4xf32>
        return %2 : tensor<4xf32>
      })",
                                              &context);
    func::FuncOp function = *module->getOps<func::FuncOp>().begin();
    TensorContext shared(function);
    return TensorLoad(function.front(), shared).loads;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
};
} // namespace

TEST_F(InPlace, AnUpdateAndAViewAddNoBytes) {
  EXPECT_THAT(getLoads(), ElementsAre(0, 64, 64, 64, 64));
}

TEST_F(InPlace, AnOpCanForbidIt) {
  linalg::LogOp::attachInterface<NeverInPlace>(context);
  EXPECT_THAT(getLoads(), ElementsAre(0, 64, 128, 64, 64));
}
