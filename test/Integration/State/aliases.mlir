// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="arena=global poison" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="host=arguments,results lower=async" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline=report=- -o /dev/null 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: stow-opt %s --stow-pipeline=lower=none | FileCheck %s --check-prefix=IR
!t = tensor<4xi32>
!m = tensor<2x2xi32>

func.func private @show(%t: !t) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %pad {in_bounds = [true]} : !t, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

// IR-LABEL: func @doubled(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return %arg0
func.func @doubled(%s: !t {stow.alias = 0}) -> !t {
  %new = arith.addi %s, %s : !t
  return %new : !t
}

// The reader of the old value comes later in the text, and is moved up.
// REPORT-DAG: state of @late_reader{{[[:space:]]+}}in place: 1 of the results, 16 bytes
func.func @late_reader(%s: !t {stow.alias = 1}) -> (!t, !t) {
  %new = arith.muli %s, %s : !t
  %empty = tensor.empty() : !t
  %c3 = arith.constant 3 : index
  %reversed = linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%s : !t) outs(%empty : !t) {
  ^bb0(%x: i32, %unused: i32):
    linalg.yield %x : i32
  } -> !t
  return %reversed, %new : !t, !t
}

// REPORT-DAG: copied: result 0 into argument 0, 16 bytes, because 'linalg.matmul' needs the old value, at {{.*}}aliases.mlir:[[#@LINE+3]]
func.func @squared(%s: !m {stow.alias = 0}) -> !m {
  %zero = arith.constant dense<0> : !m
  %new = linalg.matmul ins(%s, %s : !m, !m) outs(%zero : !m) -> !m
  return %new : !m
}

func.func @exchanged(%a: !t {stow.alias = 0}, %b: !t {stow.alias = 1}) -> (!t, !t, !t) {
  return %b, %a, %a : !t, !t, !t
}

// IR-LABEL: func @in_a_branch(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return %arg0
func.func @in_a_branch(%s: !t {stow.alias = 0}, %updates: i1) -> !t {
  %new = scf.if %updates -> !t {
    %sum = arith.addi %s, %s : !t
    scf.yield %sum : !t
  } else {
    scf.yield %s : !t
  }
  return %new : !t
}

// IR-LABEL: func @through_calls(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return %arg0
func.func @through_calls(%s: !t {stow.alias = 0}, %trips: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %new = scf.for %i = %c0 to %trips step %c1 iter_args(%old = %s) -> !t {
    %next = func.call @doubled(%old) : (!t) -> !t
    scf.yield %next : !t
  }
  return %new : !t
}

// IR-LABEL: func @bounded(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return %arg0
func.func @bounded(%s: tensor<?xi32> {stow.alias = 0, stow.bound = [8]}) -> tensor<?xi32> {
  %new = arith.muli %s, %s : tensor<?xi32>
  return %new : tensor<?xi32>
}

func.func @on_buffers(%s: memref<i32> {stow.alias = 0}) -> memref<i32> {
  %new = memref.alloc() : memref<i32>
  linalg.add ins(%s, %s : memref<i32>, memref<i32>) outs(%new : memref<i32>)
  return %new : memref<i32>
}

func.func @main() {
  %x = arith.constant dense<[1, 2, 3, 4]> : !t
  %true = arith.constant true
  %false = arith.constant false
  %c3 = arith.constant 3 : index

  // The caller still needs what it passes.
  %a = call @doubled(%x) : (!t) -> !t
  %b = call @doubled(%a) : (!t) -> !t
  // CHECK:      ( 2, 4, 6, 8 )
  // CHECK-NEXT: ( 4, 8, 12, 16 )
  call @show(%a) : (!t) -> ()
  call @show(%b) : (!t) -> ()

  %c:2 = call @late_reader(%x) : (!t) -> (!t, !t)
  // CHECK-NEXT: ( 4, 3, 2, 1 )
  // CHECK-NEXT: ( 1, 4, 9, 16 )
  call @show(%c#0) : (!t) -> ()
  call @show(%c#1) : (!t) -> ()

  %square = tensor.expand_shape %x [[0, 1]] output_shape [2, 2] : !t into !m
  %d = call @squared(%square) : (!m) -> !m
  %flat = tensor.collapse_shape %d [[0, 1]] : !m into !t
  // CHECK-NEXT: ( 7, 10, 15, 22 )
  call @show(%flat) : (!t) -> ()

  %e:3 = call @exchanged(%a, %b) : (!t, !t) -> (!t, !t, !t)
  // CHECK-NEXT: ( 4, 8, 12, 16 )
  // CHECK-NEXT: ( 2, 4, 6, 8 )
  // CHECK-NEXT: ( 2, 4, 6, 8 )
  call @show(%e#0) : (!t) -> ()
  call @show(%e#1) : (!t) -> ()
  call @show(%e#2) : (!t) -> ()

  %f = call @in_a_branch(%x, %true) : (!t, i1) -> !t
  %g = call @in_a_branch(%f, %false) : (!t, i1) -> !t
  %h = call @through_calls(%g, %c3) : (!t, index) -> !t
  // CHECK-NEXT: ( 16, 32, 48, 64 )
  call @show(%h) : (!t) -> ()

  %any = tensor.cast %x : !t to tensor<?xi32>
  %i = call @bounded(%any) : (tensor<?xi32>) -> tensor<?xi32>
  %four = tensor.cast %i : tensor<?xi32> to !t
  // CHECK-NEXT: ( 1, 4, 9, 16 )
  call @show(%four) : (!t) -> ()

  %cell = memref.alloc() : memref<i32>
  %seven = arith.constant 7 : i32
  memref.store %seven, %cell[] : memref<i32>
  %same = call @on_buffers(%cell) : (memref<i32>) -> memref<i32>
  %j = memref.load %cell[] : memref<i32>
  // CHECK-NEXT: 14
  vector.print %j : i32
  return
}
