!t = tensor<?xf32>

func.func @main(%x: !t {stow.bound = [100]}) -> !t {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c9 = arith.constant 9 : i32
  %last:2 = scf.while (%i = %c0, %a = %x) : (i32, !t) -> (i32, !t) {
    %more = arith.cmpi slt, %i, %c9 : i32
    scf.condition(%more) %i, %a : i32, !t
  } do {
  ^bb0(%i: i32, %a: !t):
    %next = arith.addi %i, %c1 : i32
    %b = arith.addf %a, %x : !t
    scf.yield %next, %b : i32, !t
  }
  return %last#1 : !t
}
