// Slots inside other things: a lent result, a lane, and a caller's frame.
func.func @lent(%x: memref<64xf32>, %y: memref<64xf32>) -> memref<64xf32> {
  %a = memref.alloc() : memref<64xf32>
  memref.copy %x, %a : memref<64xf32> to memref<64xf32>
  memref.copy %a, %y : memref<64xf32> to memref<64xf32>
  %result = memref.alloc() : memref<64xf32>
  memref.copy %y, %result : memref<64xf32> to memref<64xf32>
  return %result : memref<64xf32>
}

func.func @lanes(%x: memref<16xf32>) {
  %before = memref.alloc() : memref<16xf32>
  memref.copy %x, %before : memref<16xf32> to memref<16xf32>
  scf.forall (%i) in (4) {
    %mine = memref.alloc() : memref<16xf32>
    memref.copy %before, %mine : memref<16xf32> to memref<16xf32>
  }
  return
}

func.func private @make(%x: memref<16xf32>) -> memref<16xf32> {
  %made = memref.alloc() : memref<16xf32>
  memref.copy %x, %made : memref<16xf32> to memref<16xf32>
  return %made : memref<16xf32>
}

func.func @calls(%x: memref<16xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = call @make(%x) : (memref<16xf32>) -> memref<16xf32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> memref<16xf32> {
    %new = memref.alloc() : memref<16xf32>
    memref.copy %old, %new : memref<16xf32> to memref<16xf32>
    scf.yield %new : memref<16xf32>
  }
  call @lanes(%last) : (memref<16xf32>) -> ()
  return
}
