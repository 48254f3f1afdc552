//===- MemoryPasses.td - From tensors to one planned arena -*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_MEMORYPASSES_TD
#define STOW_TRANSFORMS_MEMORYPASSES_TD

include "stow/Transforms/BudgetOptions.td"

def AdoptFilledBuffers : Pass<"stow-adopt-filled-buffers"> {
  let summary = "Take a local buffer as a tensor only once it is filled";
  let description = [{
    A partial bufferization, such as torch-mlir's of scans, sorts and scatters,
    leaves a `bufferization.to_tensor` ahead of the writes that give the tensor
    its value. This pass moves it behind them, and marks it `restrict`.

    For example, from

    ```mlir
    func.func @f(%x: f32) -> tensor<4xf32> {
      %buffer = memref.alloc() : memref<4xf32>
      %t = bufferization.to_tensor %buffer : memref<4xf32> to tensor<4xf32>
      linalg.fill ins(%x : f32) outs(%buffer : memref<4xf32>)
      return %t : tensor<4xf32>
    }
    ```

    `stow-opt --stow-adopt-filled-buffers` gives:

    ```mlir
    func.func @f(%x: f32) -> tensor<4xf32> {
      %buffer = memref.alloc() : memref<4xf32>
      linalg.fill ins(%x : f32) outs(%buffer : memref<4xf32>)
      %t = bufferization.to_tensor %buffer restrict writable : memref<4xf32> to tensor<4xf32>
      return %t : tensor<4xf32>
    }
    ```
  }];
}

def LowerTosa : Pass<"stow-lower-tosa", "::mlir::ModuleOp"> {
  let summary = "Lower TOSA to linalg on tensors";
  let description = [{
    Lowers each op of TOSA 1.0 but `tosa.custom`, with upstream's patterns where
    they follow the specification. Variables become `ml_program` globals, and
    control flow becomes `scf`. Shapes are inferred for unranked tensors.

    None of upstream's folds runs, and no profile is validated. `stow.*`
    attributes pass from each TOSA op to the ops that replace it. An op that
    cannot be lowered is an error. A module without TOSA is left as it is.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = tosa.exp %x : (tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```

    `stow-opt --stow-lower-tosa` gives:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %e = tensor.empty() : tensor<4xf32>
      %y = linalg.generic {...} ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %exp = math.exp %in : f32
        linalg.yield %exp : f32
      } -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
}

def LowerElementwise : Pass<"stow-lower-elementwise"> {
  let summary = "Turn elementwise ops on tensors into linalg.generic";
  let description = [{
    Every result gets a `tensor.empty` of its own as its destination.
    Upstream's `convert-elementwise-to-linalg` takes an operand instead, which
    bufferization then overwrites or copies.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = math.exp %x : tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```

    `stow-opt --stow-lower-elementwise` gives:

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %e = tensor.empty() : tensor<4xf32>
      %y = linalg.generic {...} ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %exp = math.exp %in : f32
        linalg.yield %exp : f32
      } -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
}

def StoreQuantizedSignatures : Pass<"stow-store-quantized-signatures"> {
  let summary = "Pass quantized tensors as their stored integers";
  let description = [{
    A memref cannot hold a quantized type, so functions take and return the
    stored integers instead. Upstream's pass for this also runs folders, and so
    drops the rounding of a quantize and dequantize pair. A public function keeps
    each scale and zero point, as `stow.quantized`.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32> {
      %y = stow.typecvt %x : tensor<4x!quant.uniform<i8:f32, 0.5>> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```

    `stow-opt --stow-store-quantized-signatures` gives:

    ```mlir
    func.func @f(%stored: tensor<4xi8> {stow.quantized = {...}}) -> tensor<4xf32> {
      %x = quant.scast %stored : tensor<4xi8> to tensor<4x!quant.uniform<...>>
      %y = stow.typecvt %x : tensor<4x!quant.uniform<...>> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
}

def Bufferize : Pass<"stow-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turn tensors into buffers that can be planned";
  let description = [{
    Lets each op write over an operand that dies there, copies a tensor where
    an update would destroy a value that is still needed, and rewrites the ops by
    upstream's `BufferizableOpInterface`. Functions take identity layouts.

    - Each use of a `tensor.empty`, and each op that writes over a fill, gets a
      buffer of its own, so an earlier CSE costs no memory.
    - A public function writes to an argument only if it is marked
      `stow.donate`.
    - Each result of a public function is a new allocation, or a view at
      offset 0 of one, that the caller frees.

    Nothing is freed yet; that is left to `stow-plan-memory`.

    For example, from

    ```mlir
    func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %e = tensor.empty() : tensor<4xf32>
      %a = linalg.exp ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
      %b = linalg.abs ins(%a : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
      return %b : tensor<4xf32>
    }
    ```

    `stow-opt --stow-bufferize` gives this, where the second op writes over its input:

    ```mlir
    func.func @f(%x: memref<4xf32>) -> memref<4xf32> {
      %a = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
      linalg.exp ins(%x : memref<4xf32>) outs(%a : memref<4xf32>)
      linalg.abs ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
      return %a : memref<4xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::stow::StowDialect"];
}

def InsertSwaps : Pass<"stow-insert-swaps", "::mlir::ModuleOp"> {
  let summary = "Meet a budget by moving idle buffers to the host";
  let description = [{
    Copies buffers to the host pool during gaps between their uses, and back
    into new buffers before they are needed. It picks the gaps, and the start
    and end of each copy, for the least predicted time. It then plans offsets as
    `stow-plan-memory` will with the same options, and repeats until they fit.

    Arguments, results, constants and allocations that carry
    `stow.pool = "host"` are brought to the device for each run of uses, and
    written back if they change. Otherwise a program that fits is left alone.

    With `arena=global`, a host pool would be a second static arena. So other
    buffers leave only if `host`, `host-budget` or the target declares a host.

    If no swaps can meet the budget, the error names the cause and the least
    budget that works, and the module is unchanged.

    For example, from

    ```mlir
    func.func @f(%x: memref<16xf32>, %y: memref<16xf32>) {
      %a = memref.alloc() : memref<16xf32>
      linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
      %b = memref.alloc() : memref<16xf32>
      linalg.log ins(%x : memref<16xf32>) outs(%b : memref<16xf32>)
      memref.copy %b, %x : memref<16xf32> to memref<16xf32>
      memref.copy %a, %y : memref<16xf32> to memref<16xf32>
      return
    }
    ```

    `stow-opt --stow-insert-swaps=budget=64` gives this, where `%a` leaves to make room for `%b`:

    ```mlir
    func.func @f(%x: memref<16xf32>, %y: memref<16xf32>) attributes {...} {
      %a = memref.alloc() : memref<16xf32>
      %host = memref.alloc() {..., stow.pool = "host"} : memref<16xf32>
      linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
      %b = memref.alloc() : memref<16xf32>
      %out = stow.swap_out %a to %host : memref<16xf32> to memref<16xf32>
      stow.wait %out
      linalg.log ins(%x : memref<16xf32>) outs(%b : memref<16xf32>)
      memref.copy %b, %x : memref<16xf32> to memref<16xf32>
      %back = memref.alloc() {...} : memref<16xf32>
      %in = stow.swap_in %host to %back : memref<16xf32> to memref<16xf32>
      stow.wait %in
      memref.copy %back, %y : memref<16xf32> to memref<16xf32>
      return
    }
    ```
  }];
  let options = plannerOptions # [
    hostOption,
    reportOption,
    Option<"strategy", "strategy", "::stow::SwapStrategy",
           "::stow::SwapStrategy::Time", "How gaps are picked",
           "::stow::getSwapStrategyNames()">,
    Option<"minSize", "min-size", "std::string", [{""}],
           "No smaller buffer is evicted">,
    Option<"prefetch", "prefetch", "unsigned", "0",
           "Start each swap-in this many ops before its reader; 0 goes by time">,
    Option<"share", "share", "unsigned", "0",
           "Uses with at most this many ops between them share one swap-in">,
    Option<"maxSwaps", "max-swaps", "int64_t", "-1",
           "The most evictions in a function; -1 sets no limit">,
    Option<"maxBytes", "max-bytes", "std::string", [{""}],
           "The most bytes that a function's evictions may copy, both ways">,
    Option<"serial", "serial", "bool", "false",
           "Wait for each copy as soon as it starts">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect",
                           "::stow::StowDialect"];
}

def PlanMemory : Pass<"stow-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Place all buffers at constant offsets in one arena per pool";
  let description = [{
    Finds each `memref.alloc`'s lifetime from the uses of all its aliases, asks
    the offset solver for a placement, and replaces the allocation with a
    `stow.slot`. Private functions get their memory from their callers.

    What cannot be planned stays an allocation, and is freed after its last
    use unless it escapes. The report, and remarks in the category `stow`, say
    why. The module is unchanged if the pass fails.

    Offsets are proved optimal only where the report says so.

    For example, from

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %a = memref.alloc() : memref<16xf32>
      %b = memref.alloc() : memref<16xf32>
      %c = memref.alloc() : memref<16xf32>
      linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
      linalg.exp ins(%a : memref<16xf32>) outs(%b : memref<16xf32>)
      linalg.exp ins(%b : memref<16xf32>) outs(%c : memref<16xf32>)
      memref.copy %c, %x : memref<16xf32> to memref<16xf32>
      return
    }
    ```

    `stow-opt --stow-plan-memory` gives this, where `%c` reuses the bytes of `%a`:

    ```mlir
    func.func @f(%x: memref<16xf32>) attributes {..., stow.arena_size = 128 : i64} {
      %arena = stow.arena "device" alignment 64 : memref<128xi8>
      %a = stow.slot %arena[0] : memref<128xi8> to memref<16xf32>
      %b = stow.slot %arena[64] : memref<128xi8> to memref<16xf32>
      %c = stow.slot %arena[0] : memref<128xi8> to memref<16xf32>
      linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
      linalg.exp ins(%a : memref<16xf32>) outs(%b : memref<16xf32>)
      linalg.exp ins(%b : memref<16xf32>) outs(%c : memref<16xf32>)
      memref.copy %c, %x : memref<16xf32> to memref<16xf32>
      return
    }
    ```
  }];
  let options = plannerOptions # [
    reportOption,
    Option<"strict", "strict", "bool", "false",
           "Make a buffer that cannot be planned an error">,
    Option<"poison", "poison", "bool", "false",
           "Fill each slot with 0xFF bytes when it dies, for debugging">,
    Option<"dumpProblems", "dump-problems", "std::string", [{""}],
           "A folder to which each arena's problem is written for stow-solve">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::stow::StowDialect"];
}

def VerifyPlan : Pass<"stow-verify-plan", "::mlir::ModuleOp"> {
  let summary = "Check that a plan keeps all data, and fits its pools";
  let description = [{
    Reads the planned IR alone, and shares no analysis with the planner: it
    follows every path through a function and tracks who owns which bytes.
    It refuses

    - a use of a buffer after another slot has taken its bytes;
    - a read of a buffer that holds no data, unless it is `stow.undefined`;
    - slots that share bytes without an order between their streams or tasks;
    - a slot that the iterations of a parallel loop share;
    - arena memory that is freed, or that outlives its function;
    - an op that disturbs a swap's copy before its wait;
    - an op other than a swap that touches a host buffer;
    - a slot that is misaligned, or that lies in a reserved range;
    - a function that takes more of a pool than its capacity or budget.

    For example, from

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %arena = stow.arena "device" alignment 64 : memref<64xi8>
      %a = stow.slot %arena[0] : memref<64xi8> to memref<16xf32>
      memref.copy %x, %a : memref<16xf32> to memref<16xf32>
      %b = stow.slot %arena[0] : memref<64xi8> to memref<16xf32>
      linalg.exp ins(%x : memref<16xf32>) outs(%b : memref<16xf32>)
      linalg.add ins(%a, %b : memref<16xf32>, memref<16xf32>) outs(%x : memref<16xf32>)
      return
    }
    ```

    `stow-opt --stow-verify-plan` prints:

    ```text
    error: 'linalg.add' uses a buffer whose bytes another has taken
    ...
    note: 'linalg.exp' takes the bytes here
    ```
  }];
  let options = budgetOptions # [
    Option<"alignment", "alignment", "int64_t", "1",
           "The least alignment of a slot">
  ];
}

def Lower : Pass<"stow-lower"> {
  let summary = "Turn every stow op into upstream ops";
  let description = [{
    An arena becomes a `memref.alloc` that is freed at each return, or a
    `memref.get_global`. A slot becomes a `memref.view`. Streams run in program
    order, so events disappear. Ops on tensors are lowered as by
    `stow-lower-tensors`.

    A swap becomes a `memref.copy`. With `swaps=async` that stands in an
    `async.execute`, and the swap's wait becomes an `async.await`.

    For example, from

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %arena = stow.arena "device" alignment 64 : memref<128xi8>
      %a = stow.slot %arena[64] : memref<128xi8> to memref<16xf32>
      memref.copy %x, %a : memref<16xf32> to memref<16xf32>
      return
    }
    ```

    `stow-opt --stow-lower` gives:

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %arena = memref.alloc() {alignment = 64 : i64, stow.pool = "device"} : memref<128xi8>
      %c64 = arith.constant 64 : index
      %a = memref.view %arena[%c64][] : memref<128xi8> to memref<16xf32>
      memref.copy %x, %a : memref<16xf32> to memref<16xf32>
      memref.dealloc %arena : memref<128xi8>
      return
    }
    ```
  }];
  let options = [
    Option<"swaps", "swaps", "::stow::SwapLowering",
           "::stow::SwapLowering::Serial", "How the copies of swaps run",
           "::stow::getSwapLoweringNames()">
  ];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::async::AsyncDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

def IsolateAccumulators
    : Pass<"stow-isolate-accumulators", "::mlir::ModuleOp"> {
  let summary = "Let LLVM vectorize integer reductions in an arena";
  let description = [{
    Passes each `memref.view` that an integer reduction accumulates into through
    a function that returns its argument, and that LLVM does not inline.

    LLVM vectorizes such a loop behind a run-time overlap check if it sees its
    buffers as different objects, but gives up if it can trace them to one
    arena. The call promises nothing, so it is right whatever overlaps.

    For example, from

    ```mlir
    func.func @f(%arena: memref<256xi8>, %v: memref<8xi32>) {
      %c0 = arith.constant 0 : index
      %c128 = arith.constant 128 : index
      %a = memref.view %arena[%c0][] : memref<256xi8> to memref<4x8xi32>
      %sum = memref.view %arena[%c128][] : memref<256xi8> to memref<4xi32>
      linalg.matvec ins(%a, %v : memref<4x8xi32>, memref<8xi32>)
          outs(%sum : memref<4xi32>)
      return
    }
    ```

    `stow-opt --stow-isolate-accumulators` gives:

    ```mlir
    func.func @f(%arena: memref<256xi8>, %v: memref<8xi32>) {
      ...
      %sum = memref.view %arena[%c128][] : memref<256xi8> to memref<4xi32>
      %same = call @f_isolate(%sum) : (memref<4xi32>) -> memref<4xi32>
      linalg.matvec ins(%a, %v : memref<4x8xi32>, memref<8xi32>)
          outs(%same : memref<4xi32>)
      return
    }
    func.func private @f_isolate(%buffer: memref<4xi32>) -> memref<4xi32> ...
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // STOW_TRANSFORMS_MEMORYPASSES_TD
