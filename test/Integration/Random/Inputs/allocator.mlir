// Counts live allocations and bytes, and scrambles memory that is new or freed.
llvm.mlir.global @live_bytes(0 : i64) : i64
llvm.mlir.global @peak_bytes(0 : i64) : i64
llvm.mlir.global @next_is_on_device(1 : i64) : i64
llvm.mlir.global @live_allocations(0 : i64) : i64
llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

llvm.func @count_allocations(%change: i64) -> i64 {
  %counter = llvm.mlir.addressof @live_allocations : !llvm.ptr
  %before = llvm.atomicrmw add %counter, %change seq_cst : !llvm.ptr, i64
  llvm.return %before : i64
}

// The next allocation does not add to the peak.
llvm.func @allocate_next_on_host() {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %flag = llvm.mlir.addressof @next_is_on_device : !llvm.ptr
  llvm.store %zero, %flag : i64, !llvm.ptr
  llvm.return
}

llvm.func @take_peak() -> i64 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %peak = llvm.mlir.addressof @peak_bytes : !llvm.ptr
  %bytes = llvm.atomicrmw xchg %peak, %zero seq_cst : !llvm.ptr, i64
  llvm.return %bytes : i64
}

llvm.func @_mlir_memref_to_llvm_alloc(%size: i64) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  %header = llvm.mlir.constant(64 : i64) : i64
  %noise = llvm.mlir.constant(0x5A : i8) : i8
  %total = llvm.add %size, %header : i64
  %block = llvm.call @aligned_alloc(%header, %total) : (i64, i64) -> !llvm.ptr
  llvm.store %size, %block : i64, !llvm.ptr
  %data = llvm.getelementptr %block[64] : (!llvm.ptr) -> !llvm.ptr, i8
  "llvm.intr.memset"(%data, %noise, %size) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  %before = llvm.call @count_allocations(%one) : (i64) -> i64
  %flag = llvm.mlir.addressof @next_is_on_device : !llvm.ptr
  %live = llvm.mlir.addressof @live_bytes : !llvm.ptr
  %peak = llvm.mlir.addressof @peak_bytes : !llvm.ptr
  %counts = llvm.atomicrmw xchg %flag, %one seq_cst : !llvm.ptr, i64
  %counted = llvm.mul %counts, %size : i64
  %note = llvm.getelementptr %block[8] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %counted, %note : i64, !llvm.ptr
  %others = llvm.atomicrmw add %live, %counted seq_cst : !llvm.ptr, i64
  %now = llvm.add %others, %counted : i64
  %highest = llvm.atomicrmw max %peak, %now seq_cst : !llvm.ptr, i64
  llvm.return %data : !llvm.ptr
}

llvm.func @_mlir_memref_to_llvm_free(%data: !llvm.ptr) {
  %minus_one = llvm.mlir.constant(-1 : i64) : i64
  %noise = llvm.mlir.constant(0x6B : i8) : i8
  %block = llvm.getelementptr %data[-64] : (!llvm.ptr) -> !llvm.ptr, i8
  %size = llvm.load %block : !llvm.ptr -> i64
  "llvm.intr.memset"(%data, %noise, %size) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  %live = llvm.mlir.addressof @live_bytes : !llvm.ptr
  %note = llvm.getelementptr %block[8] : (!llvm.ptr) -> !llvm.ptr, i8
  %counted = llvm.load %note : !llvm.ptr -> i64
  %others = llvm.atomicrmw sub %live, %counted seq_cst : !llvm.ptr, i64
  llvm.call @free(%block) : (!llvm.ptr) -> ()
  %before = llvm.call @count_allocations(%minus_one) : (i64) -> i64
  llvm.return
}
