"""The tensors that this family's examples work on."""

TALL = 'X: T.Tensor((4800, 4096), "float32"), Y: T.Tensor((4800, 4096), "float32")'
