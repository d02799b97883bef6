"""What counts as few, short and long, to the screening and to the full count alike."""

FEW_ACCESSES = 16  # for one block on one core: sizes, offsets and coefficients rather than a tensor's elements
SHORT_DMA_BYTES = 256  # one vector instruction's width
TASK_DMA_BYTES = 4096  # an iteration that moves this much is a task, and may look up where its data lies
