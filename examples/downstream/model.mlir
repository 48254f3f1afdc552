// A block with a skip connection, on 256 tokens of 16 features.
!tokens = tensor<256x16xf32>
!hidden = tensor<256x64xf32>
!square = tensor<16x16xf32>

func.func @model(%x: !tokens, %embed: !square, %up: tensor<16x64xf32>,
                 %down: tensor<64x16xf32>, %pool: tensor<16x256xf32>) -> !tokens
    attributes {llvm.emit_c_interface} {
  %tokens = tensor.empty() : !tokens
  %hidden = tensor.empty() : !hidden
  %square = tensor.empty() : !square

  %skip = npu.matmul %x, %embed, %tokens : (!tokens, !square, !tokens) -> !tokens

  // The hidden layer takes 64 KiB, so it can exist only in slices.
  %h = npu.matmul %skip, %up, %hidden : (!tokens, tensor<16x64xf32>, !hidden) -> !hidden
  %r = npu.relu %h, %hidden : (!hidden, !hidden) -> !hidden
  %g = npu.matmul %r, %down, %tokens : (!hidden, tensor<64x16xf32>, !tokens) -> !tokens

  // This needs all tokens at once, so the skip connection must wait in DRAM.
  %mix = npu.matmul %pool, %g, %square : (tensor<16x256xf32>, !tokens, !square) -> !square

  %y = npu.matmul %g, %mix, %tokens : (!tokens, !square, !tokens) -> !tokens
  %sum = npu.add %y, %skip, %tokens : (!tokens, !tokens, !tokens) -> !tokens
  %out = npu.relu %sum, %tokens : (!tokens, !tokens) -> !tokens
  return %out : !tokens
}
