// An update in place reaches no other tensor, however control flow handed the
// two on.

// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s

!v = tensor<2xi32>
func.func private @printMemrefI32(tensor<*xi32>)

// The callee is not marked as only reading, so it gets a copy.
func.func private @show(%t: !v) {
  %any = tensor.cast %t : !v to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func private @mark(%t: !v, %at: index) -> !v {
  %mark = arith.constant -1 : i32
  %marked = tensor.insert %mark into %t[%at] : !v
  return %marked : !v
}

func.func private @twice(%t: !v) -> (!v, !v) {
  %sum = arith.addi %t, %t : !v
  return %sum, %sum : !v, !v
}

// Each level marks what the next gives back, and adds its own argument.
func.func private @recurse(%t: !v, %levels: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %levels, %c0 : index
  %r = scf.if %done -> !v {
    scf.yield %t : !v
  } else {
    %fewer = arith.subi %levels, %c1 : index
    %inner = func.call @recurse(%t, %fewer) : (!v, index) -> !v
    %marked = func.call @mark(%inner, %c0) : (!v, index) -> !v
    %sum = arith.addi %marked, %t : !v
    scf.yield %sum : !v
  }
  return %r : !v
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = arith.constant dense<[1, 2]> : !v

  // CHECK: [-1, 4]
  // CHECK: [2, 4]
  %a, %b = call @twice(%x) : (!v) -> (!v, !v)
  %first = call @mark(%a, %c0) : (!v, index) -> !v
  call @show(%first) : (!v) -> ()
  call @show(%b) : (!v) -> ()

  // CHECK: [2, -1]
  // CHECK: [2, 4]
  %passed = scf.index_switch %c1 -> !v
  case 0 {
    scf.yield %x : !v
  }
  default {
    scf.yield %b : !v
  }
  %second = call @mark(%passed, %c1) : (!v, index) -> !v
  call @show(%second) : (!v) -> ()
  call @show(%b) : (!v) -> ()

  // The first trip gives [0, 1]. The second adds [-1, 1] and [0, -1].
  // CHECK: [-1, 0]
  %carried:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%p = %x, %q = %x) -> (!v, !v) {
    %p1 = func.call @mark(%p, %c0) : (!v, index) -> !v
    %q1 = func.call @mark(%q, %c1) : (!v, index) -> !v
    %sum = arith.addi %p1, %q1 : !v
    scf.yield %sum, %sum : !v, !v
  }
  call @show(%carried#1) : (!v) -> ()

  // CHECK: [0, 6]
  %recursed = call @recurse(%x, %c2) : (!v, index) -> !v
  call @show(%recursed) : (!v) -> ()

  // A branch's result is forwarded twice: 1 + 2.
  // CHECK: {{^}}3
  %scalars:3 = scf.while (%at = %c0, %sum = %c0) : (index, index) -> (index, index, index) {
    %more = arith.cmpi ult, %at, %c2 : index
    %next = scf.if %more -> index {
      %step = arith.addi %at, %c1 : index
      scf.yield %step : index
    } else {
      scf.yield %c0 : index
    }
    scf.condition(%more) %next, %next, %sum : index, index, index
  } do {
  ^bb0(%at: index, %term: index, %sum: index):
    %grown = arith.addi %sum, %term : index
    scf.yield %at, %grown : index, index
  }
  vector.print %scalars#2 : index
  return
}
