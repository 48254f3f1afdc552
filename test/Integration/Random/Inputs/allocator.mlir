// Counts live allocations, and scrambles memory that is new or freed.
llvm.mlir.global @live_allocations(0 : i64) : i64
llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

llvm.func @count_allocations(%change: i64) -> i64 {
  %counter = llvm.mlir.addressof @live_allocations : !llvm.ptr
  %before = llvm.atomicrmw add %counter, %change seq_cst : !llvm.ptr, i64
  llvm.return %before : i64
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
  llvm.return %data : !llvm.ptr
}

llvm.func @_mlir_memref_to_llvm_free(%data: !llvm.ptr) {
  %minus_one = llvm.mlir.constant(-1 : i64) : i64
  %noise = llvm.mlir.constant(0x6B : i8) : i8
  %block = llvm.getelementptr %data[-64] : (!llvm.ptr) -> !llvm.ptr, i8
  %size = llvm.load %block : !llvm.ptr -> i64
  "llvm.intr.memset"(%data, %noise, %size) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  llvm.call @free(%block) : (!llvm.ptr) -> ()
  %before = llvm.call @count_allocations(%minus_one) : (i64) -> i64
  llvm.return
}
