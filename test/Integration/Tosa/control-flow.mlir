// RUN: stow-opt %s --stow-pipeline=poison | %execute | FileCheck %s

!s = tensor<i32>
!v = tensor<3xi32>
!u = tensor<*xi32>
func.func private @printMemrefI32(!u {bufferization.access = "read"})

// The condition has a dimension, and the results have no rank.
func.func @branch(%c: tensor<1xi1>, %a: !v, %b: !v) -> !v {
  %r:2 = "tosa.cond_if"(%c, %a, %b) ({
  ^bb0(%x: !v, %y: !v):
    %sum = tosa.add %x, %y : (!v, !v) -> !u
    %same = tosa.identity %x : (!v) -> !u
    tosa.yield %sum, %same : !u, !u
  }, {
  ^bb0(%x: !v, %y: !v):
    %difference = tosa.sub %x, %y : (!v, !v) -> !u
    tosa.yield %difference, %y : !u, !v
  }) : (tensor<1xi1>, !v, !v) -> (!u, !u)
  %both = tosa.add %r#0, %r#1 : (!u, !u) -> !v
  return %both : !v
}

// Adds %x to itself %n times, but subtracts 1 instead on trip 1.
func.func @loop(%n: !s, %x: !v) -> !v {
  %zero = "tosa.const"() <{values = dense<0> : !s}> : () -> !s
  %r:3 = "tosa.while_loop"(%zero, %n, %x) ({
  ^bb0(%i: !u, %limit: !u, %v: !u):
    %more = tosa.greater %limit, %i : (!u, !u) -> tensor<*xi1>
    tosa.yield %more : tensor<*xi1>
  }, {
  ^bb0(%i: !u, %limit: !u, %v: !u):
    %one = "tosa.const"() <{values = dense<1> : !s}> : () -> !s
    %isSecond = tosa.equal %i, %one : (!u, !s) -> tensor<*xi1>
    %w = "tosa.cond_if"(%isSecond, %v) ({
    ^bb0(%y: !u):
      %ones = "tosa.const"() <{values = dense<1> : !v}> : () -> !v
      %less = tosa.sub %y, %ones : (!u, !v) -> !u
      tosa.yield %less : !u
    }, {
    ^bb0(%y: !u):
      %twice = tosa.add %y, %y : (!u, !u) -> !u
      tosa.yield %twice : !u
    }) : (tensor<*xi1>, !u) -> !u
    %next = tosa.add %i, %one : (!u, !s) -> !u
    tosa.yield %next, %limit, %w : !u, !u, !u
  }) : (!s, !s, !v) -> (!u, !u, !u)
  %result = tosa.identity %r#2 : (!u) -> !v
  return %result : !v
}

// The shape changes from trip to trip.
func.func @grows(%x: !v) -> tensor<?xi32> {
  %zero = "tosa.const"() <{values = dense<0> : !s}> : () -> !s
  %open = tosa.identity %x : (!v) -> !u
  %r:2 = "tosa.while_loop"(%zero, %open) ({
  ^bb0(%i: !s, %v: !u):
    %two = "tosa.const"() <{values = dense<2> : !s}> : () -> !s
    %more = tosa.greater %two, %i : (!s, !s) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%i: !s, %v: !u):
    %one = "tosa.const"() <{values = dense<1> : !s}> : () -> !s
    %nine = "tosa.const"() <{values = dense<9> : tensor<1xi32>}> : () -> tensor<1xi32>
    %longer = tosa.concat %v, %nine {axis = 0 : i32} : (!u, tensor<1xi32>) -> !u
    %next = tosa.add %i, %one : (!s, !s) -> !s
    tosa.yield %next, %longer : !s, !u
  }) : (!s, !u) -> (!s, !u)
  %result = tosa.identity %r#1 : (!u) -> tensor<?xi32>
  return %result : tensor<?xi32>
}

func.func private @print(%x: !v) {
  %any = tensor.cast %x : !v to !u
  call @printMemrefI32(%any) : (!u) -> ()
  return
}

func.func @main() {
  %a = arith.constant dense<[1, 2, 3]> : !v
  %b = arith.constant dense<[10, 20, 30]> : !v
  %true = arith.constant dense<true> : tensor<1xi1>
  %false = arith.constant dense<false> : tensor<1xi1>
  %none = arith.constant dense<0> : !s
  %three = arith.constant dense<3> : !s

  // CHECK: [12, 24, 36]
  %0 = call @branch(%true, %a, %b) : (tensor<1xi1>, !v, !v) -> !v
  call @print(%0) : (!v) -> ()
  // CHECK: [1, 2, 3]
  %1 = call @branch(%false, %a, %b) : (tensor<1xi1>, !v, !v) -> !v
  call @print(%1) : (!v) -> ()
  // CHECK: [10, 20, 30]
  %2 = call @loop(%none, %b) : (!s, !v) -> !v
  call @print(%2) : (!v) -> ()
  // CHECK: [2, 6, 10]
  %3 = call @loop(%three, %a) : (!s, !v) -> !v
  call @print(%3) : (!v) -> ()
  // CHECK: [1, 2, 3, 9, 9]
  %4 = call @grows(%a) : (!v) -> tensor<?xi32>
  %any = tensor.cast %4 : tensor<?xi32> to !u
  call @printMemrefI32(%any) : (!u) -> ()
  return
}
