// Scalar ops between kernels run on the host, which must have a lowering and a library for each.

// REQUIRES: nvptx
// RUN: stow-gpu %s -o %t
// RUN: %t --runs=1 | FileCheck %s
// CHECK: bit-identical

func.func private @expect(%got: f64, %want: f64) {
  %same = arith.cmpf oeq, %got, %want : f64
  cf.assert %same, "a value is wrong"
  return
}

// The values are arguments, so that nothing folds.
func.func private @narrow(%x: f32, %y: f64, %bf16: f64, %f16: f64) {
  %a = arith.truncf %x : f32 to bf16
  %b = arith.truncf %y : f64 to bf16
  %sum = arith.addf %a, %b : bf16
  %wide = arith.extf %sum : bf16 to f64
  call @expect(%wide, %bf16) : (f64, f64) -> ()
  %c = arith.truncf %x : f32 to f16
  %d = arith.truncf %y : f64 to f16
  %product = arith.mulf %c, %d : f16
  %other = arith.extf %product : f16 to f64
  call @expect(%other, %f16) : (f64, f64) -> ()
  return
}

func.func private @functions(%half: f32, %three: i32) {
  %erf = math.erf %half : f32
  %clamped = math.clampf %erf to [%half, %erf] : f32
  %small = arith.truncf %clamped : f32 to f8E3M4
  %wide = arith.extf %small : f8E3M4 to f64
  %nearest = arith.constant 0.53125 : f64
  call @expect(%wide, %nearest) : (f64, f64) -> ()
  %power = math.ipowi %three, %three : i32
  %real = arith.sitofp %power : i32 to f64
  %root = math.cbrt %real : f64
  %whole = math.round %root : f64
  %want = arith.constant 3.0 : f64
  call @expect(%whole, %want) : (f64, f64) -> ()
  return
}

func.func @main() {
  %zero = arith.constant 0.0 : f32
  %none = arith.constant 0.0 : f64
  // 1 + 2^-8 + 2^-40 is just over a tie in bf16, and would be a tie as an f32.
  %over = arith.constant 0x3FF0100000001000 : f64
  %up = arith.constant 1.0078125 : f64
  call @narrow(%zero, %over, %up, %none) : (f32, f64, f64, f64) -> ()
  // 1 + 3 * 2^-8 is a tie, and goes up to the even neighbour.
  %tie = arith.constant 1.01171875 : f32
  %two = arith.constant 2.0 : f64
  %sum = arith.constant 3.015625 : f64
  %product = arith.constant 2.0234375 : f64
  call @narrow(%tie, %two, %sum, %product) : (f32, f64, f64, f64) -> ()
  %half = arith.constant 0.5 : f32
  %three = arith.constant 3 : i32
  call @functions(%half, %three) : (f32, i32) -> ()
  return
}
