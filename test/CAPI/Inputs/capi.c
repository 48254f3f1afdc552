//===- capi.c - Uses the C API as a host in C would -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/Diagnostics.h"
#include "stow-c/Dialect.h"
#include "stow-c/Offsets.h"
#include "stow-c/Passes.h"

#include <inttypes.h>
#include <stdio.h>

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void print(MlirStringRef string, void *file) {
  fwrite(string.data, 1, string.length, file);
}

static MlirLogicalResult printDiagnostic(MlirDiagnostic diagnostic,
                                         void *file) {
  mlirDiagnosticPrint(diagnostic, print, file);
  MlirStringRef refusal = stowDiagnosticGetRefusal(diagnostic);
  (void)fputs(refusal.length ? "\nrefusal: " : "\nno refusal", file);
  if (refusal.length)
    print(refusal, file);
  return mlirLogicalResultSuccess();
}

//===----------------------------------------------------------------------===//
// The solver
//===----------------------------------------------------------------------===//

/// Only `b` meets both others in time.
static StowProblem createChain(void) {
  StowProblem problem = stowProblemCreate();
  stowProblemAddBuffer(problem, text("a"), 0, 2, 64, 1);
  stowProblemAddBuffer(problem, text("b"), 1, 3, 32, 1);
  stowProblemAddBuffer(problem, text("c"), 2, 4, 48, 1);
  return problem;
}

/// Prints the solution, and destroys the problem.
static void solve(const char *title, StowProblem problem, int64_t capacity) {
  printf("%s: ", title);
  StowSolution solution =
      stowSolve(problem, StowEffortDefault, capacity, print, stdout);
  if (!stowSolutionIsNull(solution)) {
    const int64_t *offsets = stowSolutionGetOffsets(solution);
    printf("height %" PRId64 ", bound %" PRId64 ", checked %" PRId64,
           stowSolutionGetHeight(solution), stowSolutionGetLowerBound(solution),
           stowCheck(problem, 3, offsets, print, stdout));
    for (intptr_t i = 0; i < stowSolutionGetNumCannotFit(solution); ++i)
      printf(", cannot fit %" PRIu32, stowSolutionGetCannotFit(solution)[i]);
  }
  printf("\n");
  stowSolutionDestroy(solution);
  stowProblemDestroy(problem);
}

static void testConstraints(void) {
  const uint32_t ab[] = {0, 1}, ac[] = {0, 2};
  StowProblem problem;
  solve("plain", createChain(), -1);
  solve("capacity", createChain(), 90);

  stowProblemFixOffset(problem = createChain(), 0, 100);
  solve("fixed", problem, -1);
  stowProblemAddGap(problem = createChain(), 0, 1, 2, 0, 8);
  solve("gap", problem, -1);
  stowProblemAddConflict(problem = createChain(), 0, 2);
  solve("conflict", problem, -1);
  stowProblemAddUnion(problem = createChain(), 2, ab, (int64_t[]){0, 56});
  solve("union", problem, -1);
  stowProblemAllowOverlap(problem = createChain(), 2, ab);
  solve("overlap", problem, -1);
  stowProblemAddContiguousList(problem = createChain(), 2, ac, 0);
  solve("list", problem, -1);
  stowProblemReserve(problem = createChain(), 0, 10);
  solve("reserved", problem, -1);
  stowProblemSetSizeRule(problem = createChain(), 64, 1);
  solve("size rule", problem, -1);
  stowProblemSetStreamOrder(problem = createChain(), 2, 6,
                            (uint32_t[]){0, 0, 1, 0, 0, 0},
                            (uint32_t[]){2, 0, 3, 0, 0, 1});
  solve("streams", problem, -1);
}

static void testMistakes(void) {
  StowProblem problem;
  stowProblemFixOffset(problem = createChain(), 3, 0);
  solve("unknown buffer", problem, -1);
  stowProblemAddConflict(problem = createChain(), 0, 7);
  solve("unknown conflict", problem, -1);
  stowProblemAllowOverlap(problem = createChain(), 2, NULL);
  solve("null array", problem, -1);
  stowProblemSetStreamOrder(problem = createChain(), 2, 1, (uint32_t[]){0},
                            (uint32_t[]){0});
  solve("short clocks", problem, -1);
  stowProblemFixOffset(problem = createChain(), 0, 0);
  stowProblemFixOffset(problem, 1, 0);
  solve("contradiction", problem, -1);

  problem = createChain();
  const int64_t zeros[] = {0, 0, 0};
  printf(": %" PRId64 "\n", stowCheck(problem, 3, zeros, print, stdout));
  printf(": %" PRId64 "\n", stowCheck(problem, 2, zeros, print, stdout));
  printf("silent: %" PRId64 "\n", stowCheck(problem, 3, zeros, NULL, NULL));
  stowProblemDestroy(problem);
}

//===----------------------------------------------------------------------===//
// The dialect and the passes
//===----------------------------------------------------------------------===//

static const char program[] =
    "func.func @f(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {\n"
    "  %zero = arith.constant dense<0.0> : tensor<64x64xf32>\n"
    "  %e = math.exp %x : tensor<64x64xf32>\n"
    "  %y = linalg.matmul ins(%e, %x : tensor<64x64xf32>, tensor<64x64xf32>)\n"
    "      outs(%zero : tensor<64x64xf32>) -> tensor<64x64xf32>\n"
    "  return %y : tensor<64x64xf32>\n"
    "}\n";

typedef MlirLogicalResult (*AddPasses)(MlirOpPassManager, MlirStringRef,
                                       MlirStringCallback, void *);

static void compile(MlirContext context, AddPasses add, const char *options) {
  printf("%s: ", options);
  MlirModule module = mlirModuleCreateParse(context, text(program));
  MlirPassManager passes =
      mlirPassManagerCreateOnOperation(context, text("builtin.module"));
  if (mlirLogicalResultIsSuccess(add(mlirPassManagerGetAsOpPassManager(passes),
                                     text(options), print, stdout)) &&
      mlirLogicalResultIsSuccess(
          mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module)))) {
    for (MlirOperation op =
             mlirBlockGetFirstOperation(mlirModuleGetBody(module));
         !mlirOperationIsNull(op); op = mlirOperationGetNextInBlock(op)) {
      MlirAttribute size =
          mlirOperationGetAttributeByName(op, text("stow.arena_size"));
      if (!mlirAttributeIsNull(size))
        printf("arena %" PRId64, mlirIntegerAttrGetValueInt(size));
    }
  }
  printf("\n");
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
}

static void testPasses(MlirContext context) {
  mlirContextAttachDiagnosticHandler(context, printDiagnostic, stdout, NULL);
  compile(context, stowAddPlanPipeline, "budget=32KiB");
  compile(context, stowAddPipeline, "budget=20KiB");
  compile(context, stowAddPipeline, "budget=1KiB");
  compile(context, stowAddPipeline, "budget=plenty");
  compile(context, stowAddPipeline, "skip=nothing");
  compile(context, stowAddPipeline, "colour=red");
  compile(context, stowAddPipeline, "arena=moon");
  mlirRegisterStowPasses();
  compile(context, mlirOpPassManagerAddPipeline,
          "stow-bufferize,stow-plan-memory");
  compile(context, mlirOpPassManagerAddPipeline, "stow-pipeline{budget=1MiB}");
}

int main(void) {
  testConstraints();
  testMistakes();

  // A handle is used in two ways, and either must be all that a host needs.
  MlirDialectHandle stow = mlirGetDialectHandle__stow__();
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(stow, context);
  print(mlirDialectHandleGetNamespace(stow), stdout);
  printf(" has ");
  mlirTypePrint(stowTokenTypeGet(context), print, stdout);
  printf(": %d %d\n", stowTypeIsAToken(stowTokenTypeGet(context)),
         stowTypeIsAToken(mlirTypeParseGet(context, text("i32"))));
  testPasses(context);
  mlirContextDestroy(context);

  context = mlirContextCreate();
  mlirDialectHandleRegisterDialect(stow, context);
  testPasses(context);
  mlirContextDestroy(context);
  return 0;
}
