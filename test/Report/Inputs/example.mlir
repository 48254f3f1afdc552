// One of each thing that a report can show.
func.func @example(%x: memref<256xf32>, %n: index) -> memref<64xf32> attributes {stow.time_bound = 2.0e-5} {
  %zero = arith.constant 0.0 : f32
  %early = memref.alloc() : memref<256xf32> loc("early"("net.py":3:1))
  %host = memref.alloc() {stow.pool = "host"} : memref<256xf32> loc("net.py":3:1)
  memref.copy %x, %early {stow.cost = 1.0e-6} : memref<256xf32> to memref<256xf32>
  %out = stow.swap_out %early to %host : memref<256xf32> to memref<256xf32> loc("net.py":4:1)
  stow.wait %out
  %small = memref.alloc() : memref<32xf32> loc("small"("net.py":5:1))
  linalg.fill {stow.cost = 1.0e-6} ins(%zero : f32) outs(%small : memref<32xf32>)
  %late = memref.alloc() : memref<256xf32> loc("late"("net.py":6:1))
  %in = stow.swap_in %host to %late : memref<256xf32> to memref<256xf32> loc("net.py":6:1)
  linalg.fill {stow.cost = 4.0e-6} ins(%zero : f32) outs(%small : memref<32xf32>)
  stow.wait %in
  %kept = memref.alloc() {stow.external} : memref<16xf32> loc("net.py":7:1)
  linalg.fill {stow.cost = 1.0e-6} ins(%zero : f32) outs(%kept : memref<16xf32>)
  %result = memref.alloc() : memref<64xf32> loc("result"("net.py":8:1))
  %part = memref.subview %late[0] [64] [1] : memref<256xf32> to memref<64xf32, strided<[1]>>
  memref.copy %part, %result {stow.cost = 1.0e-6} : memref<64xf32, strided<[1]>> to memref<64xf32>
  return %result : memref<64xf32>
} loc("net.py":1:1)
