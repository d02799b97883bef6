"""Other right ways to write the programs, each close to a fault."""

from .programs import PROGRAMS, edit

_PADDED_SUM = ("width // chunk", "T.ceildiv(width, chunk)", "1024", "1000")
_CLEARED = "                with T.SimtVF(threads=32):\n                    T.fill(x_ub, 0.0)\n"
_SIGNALS = (
    '            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 5)\n',
    '            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 21)\n',
)

_VARIANTS = {
    "a ragged last band": edit("scale", "scale(128, 256)", "scale(125, 256)", "randn(128, 256)", "randn(125, 256)"),
    "rows of any length": edit("scale", "256)", "100)"),
    "more cores than items": edit("scale", "CORES = 4", "CORES = 32"),
    "UB full to its reserve": edit("scale", "band=8", "band=107", "(128, 256)", "(214, 256)"),
    "stages that the scheduler may give up": edit(
        "scale", "band=8", "band=96", "CORES, core)", "CORES, core, num_stages=2)"
    ),
    "a square tile": edit("scale", "band=8", "band=64", "256)", "64)"),
    "in place in UB": edit("scale", "y_ub[i, j] =", "x_ub[i, j] =", "T.copy(y_ub", "T.copy(x_ub"),
    "GM in a SIMT function": edit("scale", "            T.copy(G, g_ub)\n", "", "g_ub[j]", "G[j]"),
    "a grid-stride loop": edit(
        "scale", "T.Persistent([T.ceildiv(rows, band)], CORES, core)", "T.serial(core, T.ceildiv(rows, band), CORES)"
    ),
    "a slot of scratch for each core": edit(
        "scale",
        "Y: T.Tensor((rows, width), dtype))",
        "W: T.Tensor((CORES, band, width), dtype), Y: T.Tensor((rows, width), dtype))",
        "out_idx=[-1]",
        "out_idx=[-2, -1]",
        "T.copy(y_ub, Y[",
        "T.copy(y_ub, W[core, :, :])\n" + " " * 16 + "T.copy(W[core, :, :], x_ub)\n" + " " * 16 + "T.copy(x_ub, Y[",
        "kernel(x, g)",
        "kernel(x, g)[1]",
    ),
    "items from the last to the first": edit("scale", "job * band", "(rows // band - 1 - job) * band"),
    "a ragged last wave": edit("narrow", "randn(48", "randn(50"),
    "a wave of both Vector cores": edit(
        "scale",
        "T.Kernel(CORES) as core",
        "T.MixedKernel(CORES) as (core, sid)",
        "CORES, core)",
        "CORES * 2, core * 2 + sid)",
    ),
    "slices": edit("scale", "X[job * band, 0]", "X[job * band : job * band + band, :]"),
    "versions that fit without a SIMT reserve": edit("axpy", "tile: int = 1024", "tile: int = 10240"),
    "a ragged vector": edit("axpy", "65536", "66000"),
    "a stepped range": edit("axpy", "range(tile // 64)", "range(0, tile, 64)", "v * 64", "v"),
    "no masks": edit("axpy", "                mask = S.pset(32)\n", "", ", mask)", ")"),
    "registers of 16 bits": edit(
        "axpy",
        "T.float32",
        "T.float16",
        "tile // 64",
        "tile // 128",
        "v * 64",
        "v * 128",
        "pset(32)",
        "pset(16)",
        ").npu()",
        ").half().npu()",
        "2 * a + b)",
        "2 * a + b, rtol=1e-2, atol=1e-2)",
    ),
    "a fixed width for any number of rows": edit("narrow", "randn(48, 512", "randn(3, 512"),
    "a result in bfloat16": edit("matmul", "C: T.Tensor((M, N), accum)", "C: T.Tensor((M, N), dtype)"),
    "a ragged depth": edit("matmul", "K // BK", "T.ceildiv(K, BK)", "128, 256, 256", "128, 256, 240"),
    "clearing while k is below 1": edit("matmul", "k == 0", "k < 1"),
    "tiles of 16 rows": edit("matmul", "BM=64", "BM=16"),
    "a product that is larger than L0A": edit(
        "matmul", "BM=64", "BM=128", "BK=64", "BK=512", "128, 256, 256", "128, 256, 512"
    ),
    "B transposed on its way to L1": edit(
        "matmul",
        "B: T.Tensor((N, K)",
        "B: T.Tensor((K, N)",
        "T.copy(B[n * BN, k * BK], b_l1)",
        "T.copy(B[k * BK, n * BN], b_l1, transpose=True)",
        "randn(N, K",
        "randn(K, N",
        "b.float().T",
        "b.float()",
    ),
    "L0C full": edit("one_product", "randn(128, 32)", "randn(256, 32)"),
    "B as it is, from L0B": edit(
        "one_product",
        "(N, K)",
        "(K, N)",
        "transpose_B=True, ",
        "",
        "randn(256, 32)",
        "randn(32, 256)",
        "q.float().T",
        "q.float()",
    ),
    "tokens that end in the first Vector core's half": edit("linear_relu", "randn(256, 192", "randn(200, 192"),
    "large event ids": edit("by_hand", '"MTE2_V", 2', '"MTE2_V", 9'),
    "a barrier for a flag": edit(
        "by_hand",
        'T.ascend_set_flag("V_MTE3", 3)\n                T.ascend_wait_flag("V_MTE3", 3)',
        'T.ascend_pipe_barrier("PIPE_ALL")',
    ),
    "one flag for both Vector cores": edit("two_cores_by_hand", _SIGNALS[1], "", "flag(4,", "flag(2,"),
    "the flags of both Vector cores from a loop": edit(
        "two_cores_by_hand",
        _SIGNALS[1],
        "",
        _SIGNALS[0],
        '            for v in T.serial(2):\n                T.ascend_cross_core_set_flag(4, "PIPE_FIX", 5 + 16 * v)\n',
    ),
    "the atomic mode's own dtype": edit("split_k", '"add", "float32"', '"add"'),
    "the atomic mode with a dtype object": edit("split_k", '"add", "float32"', '"add", T.float32'),
    "a target that is zeroed later": edit(
        "split_k", "torch.zeros", "torch.empty", 'device="npu")\n', 'device="npu").zero_()\n'
    ),
    "a tail that is cleared before its sum": edit(
        "row_sums", *_PADDED_SUM, "                T.copy(X[", _CLEARED + "                T.copy(X["
    ),
    "a tail that is masked in its sum": edit(
        "row_sums", *_PADDED_SUM, "acc[i], x_ub[i, j]", "acc[i], T.if_then_else(c * chunk + j < width, x_ub[i, j], 0.0)"
    ),
    "a tail that its sum skips": edit(
        "row_sums", *_PADDED_SUM, "T.reducer_update(", "if c * chunk + j < width:\n" + " " * 28 + "T.reducer_update("
    ),
    "ragged rows beside a sum": edit("row_sums", "rows // 8", "T.ceildiv(rows, 8)", "(32, 1024)", "(30, 1024)"),
    "ragged rows beside a softmax": edit("softmax", "rows // band", "T.ceildiv(rows, band)", "(32, 256)", "(34, 256)"),
    "rows padded to a block": edit(
        "scale",
        "T.copy(G, g_ub)",
        "T.copy(G[:254], g_ub[:254], pad_value=0)",
        "G: T.Tensor((width,)",
        "G: T.Tensor((254,)",
        "torch.randn(256)",
        "torch.randn(254)",
        "x * g)",
        "x * torch.nn.functional.pad(g, (0, 2)))",
    ),
}

RIGHT = PROGRAMS | {name: variant.text for name, variant in _VARIANTS.items()}
