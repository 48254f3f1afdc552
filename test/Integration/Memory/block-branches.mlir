// Tensors keep their values through the branches of the cf dialect.

// RUN: stow-opt %s --stow-pipeline=poison | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline | %execute | FileCheck %s

!v = tensor<3xi32>
!d = tensor<?xi32>
func.func private @printMemrefI32(tensor<*xi32>)

func.func private @show(%t: !v) {
  %any = tensor.cast %t : !v to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

// Both edges lead to one block, which updates what it gets.
func.func private @either(%first: i1, %a: !v, %b: !v) -> !v {
  cf.cond_br %first, ^join(%a : !v), ^join(%b : !v)
^join(%chosen: !v):
  %c1 = arith.constant 1 : index
  %mark = arith.constant -1 : i32
  %marked = tensor.insert %mark into %chosen[%c1] : !v
  return %marked : !v
}

func.func private @two_yields(%first: i1, %a: !v, %b: !v) -> !v {
  %chosen = scf.execute_region -> !v {
    cf.cond_br %first, ^keep, ^square
  ^keep:
    scf.yield %a : !v
  ^square:
    %squared = arith.muli %b, %b : !v
    scf.yield %squared : !v
  }
  %sum = linalg.add ins(%chosen, %chosen : !v, !v) outs(%chosen : !v) -> !v
  return %sum : !v
}

func.func private @switch(%which: i32, %a: !v) -> !v {
  %table = arith.constant dense<[7, 8, 9]> : !v
  cf.switch %which : i32, [default: ^triple(%table : !v), 0: ^done, 1: ^triple(%a : !v)]
^done:
  return %a : !v
^triple(%x: !v):
  %twice = arith.addi %x, %x : !v
  %thrice = linalg.add ins(%twice, %x : !v, !v) outs(%x : !v) -> !v
  return %thrice : !v
}

// Each trip drops the first element, so the layout differs from the first trip's.
func.func private @last(%a: !d) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^loop(%a : !d)
^loop(%rest: !d):
  %size = tensor.dim %rest, %c0 : !d
  %fewer = arith.subi %size, %c1 : index
  %tail = tensor.extract_slice %rest[1] [%fewer] [1] : !d to !d
  %more = arith.cmpi ugt, %fewer, %c1 : index
  cf.cond_br %more, ^loop(%tail : !d), ^done
^done:
  %element = tensor.extract %tail[%c0] : !d
  return %element : i32
}

func.func private @unreachable(%a: !v) -> !v {
  %sum = arith.addi %a, %a : !v
  cf.br ^done(%sum : !v)
^never(%x: !v):
  %product = linalg.mul ins(%x, %sum : !v, !v) outs(%x : !v) -> !v
  cf.br ^done(%product : !v)
^done(%result: !v):
  return %result : !v
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %seed = arith.constant dense<[1, 2, 3]> : !v
  %a = arith.addi %seed, %seed : !v
  %b = arith.muli %seed, %seed : !v

  // CHECK: [2, -1, 6]
  // CHECK: [1, -1, 9]
  %0 = call @either(%true, %a, %b) : (i1, !v, !v) -> !v
  %1 = call @either(%false, %a, %b) : (i1, !v, !v) -> !v
  call @show(%0) : (!v) -> ()
  call @show(%1) : (!v) -> ()

  // CHECK: [4, 8, 12]
  // CHECK: [2, 32, 162]
  %2 = call @two_yields(%true, %a, %b) : (i1, !v, !v) -> !v
  %3 = call @two_yields(%false, %a, %b) : (i1, !v, !v) -> !v
  call @show(%2) : (!v) -> ()
  call @show(%3) : (!v) -> ()

  // CHECK: [2, 4, 6]
  // CHECK: [6, 12, 18]
  // CHECK-COUNT-2: [21, 24, 27]
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %which = arith.index_cast %i : index to i32
    %4 = func.call @switch(%which, %a) : (i32, !v) -> !v
    func.call @show(%4) : (!v) -> ()
  }

  // CHECK: {{^}}9
  %any = tensor.cast %b : !v to !d
  %5 = call @last(%any) : (!d) -> i32
  vector.print %5 : i32

  // CHECK: [4, 8, 12]
  %6 = call @unreachable(%a) : (!v) -> !v
  call @show(%6) : (!v) -> ()

  // CHECK: [2, 4, 6]
  // CHECK: [1, 4, 9]
  call @show(%a) : (!v) -> ()
  call @show(%b) : (!v) -> ()
  return
}
