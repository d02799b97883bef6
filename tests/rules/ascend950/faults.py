"""Faults planted in the programs. Each has its findings, as a code and the start of a line."""

from .programs import edit

FAULTS = {
    "tiles too large for UB": (edit("scale", "band=8", "band=128"), ["TL401 y_ub = T.alloc_shared"]),
    "tiles that reach into the SIMT reserve": (
        edit("scale", "band=8", "band=112", "scale(128, 256)", "scale(224, 256)", "randn(128, 256)", "randn(224, 256)"),
        ["TL401 y_ub = T.alloc_shared"],
    ),
    "two versions that do not fit": (
        edit("axpy", "tile: int = 1024", "tile: int = 16384"),
        ["TL401 y_ub = T.alloc_shared"],
    ),
    "three versions that do not fit": (
        edit("axpy", "tile: int = 1024", "tile: int = 8192", "stages: int = 2", "stages: int = 3"),
        ["TL401 o_ub = T.alloc_shared"],
    ),
    "an accumulator too large": (edit("one_product", "randn(128, 32)", "randn(512, 32)"), ["TL401 acc = T.alloc_l0c"]),
    "a factor too large for L0A": (
        edit("one_product", "randn(128, 32)", "randn(128, 512)", "randn(256, 32)", "randn(32, 512)"),
        ["TL401 a_l0 = T.alloc_l0a"],
    ),
    "a factor too large for L1": (
        edit("split_k", "randn(64, 256)", "randn(64, 16384)", "randn(32, 256)", "randn(32, 16384)"),
        ["TL401 b_l1 = T.alloc_l1"],
    ),
    "a float16 accumulator": (edit("matmul", 'accum="float32"', 'accum="float16"'), ["TL301 acc = T.alloc_l0c"]),
    "a float32 accumulator for int8": (
        edit(
            "matmul",
            'dtype="bfloat16"',
            'dtype="int8"',
            "torch.randn(M, K, dtype=torch.bfloat16)",
            "torch.ones(M, K, dtype=torch.int8)",
            "torch.randn(N, K, dtype=torch.bfloat16)",
            "torch.ones(N, K, dtype=torch.int8)",
        ),
        ["TL301 acc = T.alloc_l0c"],
    ),
    "8 rows from L1": (edit("matmul", "BM=64", "BM=8"), ["TL304 T.gemm(a_l1"]),
    "clearing on every trip": (edit("matmul", "clear_accum=k == 0", "clear_accum=True"), ["TL306 T.gemm(a_l1"]),
    "no clearing": (edit("matmul", ", clear_accum=k == 0", ""), ["TL305 T.gemm(a_l1"]),
    "clearing on the second trip": (edit("matmul", "k == 0", "k == 1"), ["TL305 T.gemm(a_l1"]),
    "clearing on all but the first trip": (edit("matmul", "k == 0", "k != 0"), ["TL305 T.gemm(a_l1"]),
    "clearing by the wrong counter": (edit("linear_relu", "(k == 0)", "(col == 0)"), ["TL586 T.gemm(x_l1"]),
    "B not transposed": (edit("matmul", "transpose_B=True, ", ""), ["TL314 T.gemm(a_l1"]),
    "depths that disagree": (
        edit("matmul", "alloc_l1((BN, BK)", "alloc_l1((BN, BK // 2)"),
        ["TL303 T.gemm(a_l1", "TL572 T.copy(B[n"],
    ),
    "factors of two dtypes": (
        edit("one_product", "b_l0 = T.alloc_l0b((N, K), T.float16)", "b_l0 = T.alloc_l0b((N, K), T.bfloat16)"),
        ["TL302 T.gemm(a_l0", "TL310 T.copy(b_l1"],
    ),
    "a depth step too few": (edit("matmul", "T.Pipelined(K // BK,", "T.Pipelined(K // BK - 1,"), ["TL572 for k in T"]),
    "no depth index": (edit("matmul", "A[m * BM, k * BK]", "A[m * BM, 0]"), ["TL573 T.copy(A[m"]),
    "rows and columns swapped": (edit("matmul", "C[m * BM, n * BN]", "C[n * BN, m * BM]"), ["TL570 T.copy(acc"]),
    "a quotient for a remainder": (edit("matmul", "bx % (N // BN)", "bx // (N // BN)"), ["TL570 T.copy(acc"]),
    "too few blocks": (edit("matmul", "(M // BM) * (N // BN))", "M // BM)"), ["TL570 T.copy(acc"]),
    "a grid rounded down": (edit("softmax", "randn(32, 256)", "randn(34, 256)"), ["TL542 with T.Kernel"]),
    "a domain rounded down": (edit("axpy", "T.ceildiv(n, tile)", "n // tile", "65536", "66000"), ["TL542 for part in"]),
    "a wave larger than the grid": (edit("scale", "], CORES, core)", "], 2 * CORES, core)"), ["TL563 for job in"]),
    "one index for every core": (edit("scale", "CORES, core)", "CORES, 0)"), ["TL570 T.copy(y_ub"]),
    "an index past a buffer": (
        edit("scale", "x_ub[i, j] * g_ub[j]", "x_ub[i, j] * g_ub[j + 1]"),
        ["TL420 y_ub[i, j] = x_ub"],
    ),
    "the row's counter for the column's": (edit("scale", "g_ub[j]", "g_ub[i]"), ["TL574 y_ub[i, j] = x_ub"]),
    "half of the columns": (
        edit("scale", "T.Parallel(band, width)", "T.Parallel(band, width // 2)"),
        ["TL583 y_ub[i, j] = x_ub"],
    ),
    "extents swapped": (
        edit("scale", "T.Parallel(band, width)", "T.Parallel(width, band)"),
        ["TL420 y_ub[i, j] = x_ub", "TL574 for i, j in"],
    ),
    "no load": (edit("scale", "            T.copy(G, g_ub)\n", ""), ["TL532 def main(X", "TL540 y_ub[i, j] = x_ub"]),
    "the input stored": (edit("scale", "T.copy(y_ub, Y", "T.copy(x_ub, Y"), ["TL580 y_ub[i, j] = x_ub"]),
    "no store": (edit("scale", "                T.copy(y_ub, Y[job * band, 0])\n", ""), ["TL532 def main(X"]),
    "the core's number for the item's": (
        edit("scale", "X[job * band, 0]", "X[core * band, 0]"),
        ["TL572 T.copy(X[core"],
    ),
    "an item that is not scaled": (edit("scale", "Y[job * band, 0]", "Y[job, 0]"), ["TL570 T.copy(y_ub"]),
    "a step of two registers": (edit("axpy", "tile // 64", "tile // 128", "v * 64", "v * 128"), ["TL562 S.vsts(o_ub"]),
    "a step of half a register": (edit("axpy", "v * 64", "v * 32"), ["TL574 for v in range"]),
    "too few registers": (edit("axpy", "range(tile // 64)", "range(tile // 128)"), ["TL574 for v in range"]),
    "too many registers": (
        edit("axpy", "range(tile // 64)", "range(tile // 32)"),
        ["TL420 scaled = S", "TL420 S.vsts(o_ub"],
    ),
    "GM in a SIMD function": (
        edit("axpy", "S.vld(y_ub[v * 64])", "S.vld(y[part * tile + v * 64])"),
        ["TL561 S.vsts(o_ub", "TL580 T.copy(y[part"],
    ),
    "one register for every step": (edit("axpy", "S.vld(y_ub[v * 64])", "S.vld(y_ub[0])"), ["TL574 S.vsts(o_ub"]),
    "SIMD in a SIMT function": (edit("axpy", "T.SimdVF()", "T.SimtVF(threads=64)"), ["TL560 scaled = S"]),
    "a packed store with a full step": (edit("narrow", "width, 64)", "width, 128)"), ["TL562 T.simd.vsts"]),
    "a register that is not converted": (
        edit("narrow", "T.simd.vcvt(T.simd.vld(x_ub[col]), T.bfloat16)", "T.simd.vld(x_ub[col])"),
        ["TL565 T.simd.vsts"],
    ),
    "a copy that would convert": (
        edit("narrow", "T.copy(y_ub, y[row, 0])", "T.copy(x_ub, y[row, 0])"),
        ["TL310 T.copy(x_ub", "TL580 T.simd.vsts"],
    ),
    "no flag before a store": (
        edit(
            "by_hand",
            '                T.ascend_set_flag("V_MTE3", 3)\n                T.ascend_wait_flag("V_MTE3", 3)\n',
            "",
        ),
        ["TL613 T.copy(y_ub"],
    ),
    "a flag that is not primed": (
        edit(
            "by_hand",
            '            T.ascend_set_flag("V_MTE2", 0)\n            T.ascend_set_flag("MTE3_V"',
            '            T.ascend_set_flag("MTE3_V"',
        ),
        ['TL612 T.ascend_wait_flag("V_MTE2", 0)  # the'],
    ),
    "a wait for another id": (
        edit("by_hand", 'wait_flag("MTE2_V", 2)', 'wait_flag("MTE2_V", 4)'),
        ['TL612 T.ascend_wait_flag("MTE2_V'],
    ),
    "a flag the wrong way round": (edit("by_hand", '"MTE2_V", 2', '"V_MTE2", 2'), ["TL613 T.simd.vsts"]),
    "a pipe that does not exist": (
        edit("by_hand", '"MTE2_V", 2', '"MTE2_VEC", 2'),
        ['TL610 T.ascend_set_flag("MTE2_VEC', 'TL610 T.ascend_wait_flag("MTE2_VEC'],
    ),
    "no flag that frees the output": (
        edit(
            "by_hand",
            '            T.ascend_set_flag("MTE3_V", 1)\n            for',
            "            for",
            '                T.ascend_wait_flag("MTE3_V", 1)  # the output is free\n',
            "",
            '                T.ascend_set_flag("MTE3_V", 1)  # frees the output\n',
            "",
            '            T.ascend_wait_flag("MTE3_V", 1)\n',
            "",
        ),
        ["TL613 T.simd.vsts"],
    ),
    "scheduling off with no flags": (
        edit("scale", "out_idx=[-1]", 'out_idx=[-1], pass_configs={"tl.enable_auto_schedule": False}'),
        ["TL613 T.copy(X[job", "TL613 y_ub[i, j] = x_ub", "TL613 T.copy(y_ub"],
    ),
    "no flag for the second Vector core": (
        edit("two_cores_by_hand", '            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 21)\n', ""),
        ["TL612 T.ascend_cross_core_wait_flag"],
    ),
    "no flag between the cores": (
        edit(
            "two_cores_by_hand",
            '            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 21)\n',
            "",
            '            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 5)\n',
            "",
            '            T.ascend_cross_core_wait_flag(4, "PIPE_V", 5)\n',
            "",
        ),
        ["TL606 c_ub[i, j] = c_ub"],
    ),
    "no flag after a product": (
        edit(
            "two_cores_by_hand",
            '            T.ascend_set_flag("M_FIX", 0)\n            T.ascend_wait_flag("M_FIX", 0)\n',
            "",
        ),
        ["TL613 T.dual_copy"],
    ),
    "both Vector cores on one half": (edit("linear_relu", " + sid * (tile // 2)", ""), ["TL570 T.copy(y_ub"]),
    "a split copy that is not a half": (
        edit("linear_relu", "alloc_shared((tile // 2, tile)", "alloc_shared((tile // 4, tile)"),
        ["TL420 y_ub[i, j] = T", "TL441 T.dual_copy"],
    ),
    "a split copy that would convert": (
        edit("linear_relu", "(tile // 2, tile), T.float32", "(tile // 2, tile), T.bfloat16"),
        ["TL310 T.dual_copy", "TL310 T.copy(y_ub"],
    ),
    "atomic copies into an empty tensor": (edit("split_k", "torch.zeros", "torch.empty"), ["TL555 split_k(a.shape"]),
    "an atomic mode of another dtype": (
        edit("split_k", '"add", "float32"', '"add", "float16"'),
        ['TL564 T.set_atomic("add'],
    ),
    "partial sums that overwrite each other": (
        edit("split_k", '            T.set_atomic("add", "float32")\n', "", "            T.set_atomic_none()\n", ""),
        ["TL571 T.copy(acc"],
    ),
    "atomic copies into an allocated output": (
        edit(
            "split_k",
            "@tilelang.jit",
            "@tilelang.jit(out_idx=[2])",
            "    split_k(a.shape[0], b.shape[0], a.shape[1], 4)(a, b, c)\n",
            "    c = split_k(a.shape[0], b.shape[0], a.shape[1], 4)(a, b)\n",
        ),
        ["TL541 T.copy(acc"],
    ),
    "atomic additions into an empty tensor": (
        edit("histogram", "torch.zeros", "torch.empty"),
        ["TL555 count(ids, counts"],
    ),
    "blocks that add into one element": (
        edit("histogram", "T.atomic_add(counts[ids[bx * 1024 + i]], 1)", "counts[0] += ids[bx * 1024 + i]"),
        ["TL571 counts[0] += ids"],
    ),
    "a total that is not cleared": (
        edit("row_sums", "            with T.SimtVF(threads=32):\n                T.fill(sums, 0.0)\n", ""),
        ["TL540 sums[i] = sums"],
    ),
    "a reducer that is not started": (
        edit("row_sums", "                    T.reducer_init(acc)\n", ""),
        ["TL540 T.reducer_update"],
    ),
    "a total that is overwritten": (edit("row_sums", "sums[i] + part[i]", "part[i]"), ["TL581 sums[i] = part"]),
    "a stale tail in a sum": (
        edit("row_sums", "width // chunk", "T.ceildiv(width, chunk)", "1024", "1000"),
        ["TL585 T.copy(X[bx"],
    ),
    "a reduction along the wrong axis": (edit("softmax", "top, dim=1", "top, dim=0"), ["TL442 T.reduce_max"]),
    "the maximum for the sum": (edit("softmax", "/ total[i]", "/ top[i]"), ["TL580 T.reduce_sum"]),
    "a scalar loop over GM": (
        edit(
            "scale",
            "            T.copy(G, g_ub)\n",
            "            for c in T.serial(width):\n                g_ub[c] = G[c]\n",
        ),
        ["TL201 g_ub[c] = G"],
    ),
    "an argument of another dtype": (
        edit("axpy", "a = torch.randn(65536)", "a = torch.randn(65536).half()"),
        ["TL552 return axpy"],
    ),
    "arguments of two lengths": (
        edit("axpy", "b = torch.randn(65536)", "b = torch.randn(4096)"),
        ["TL551 return axpy"],
    ),
    "an argument of another rank": (
        edit("axpy", "a = torch.randn(65536)", "a = torch.randn(256, 256)"),
        ["TL551 return axpy"],
    ),
    "an argument on the CPU": (
        edit("scale", "g = torch.randn(256).npu()", "g = torch.randn(256)"),
        ["TL553 torch.testing"],
    ),
    "a strided argument": (
        edit("softmax", "torch.randn(32, 256).npu()", "torch.randn(256, 32).npu().t()"),
        ["TL554 torch.testing"],
    ),
    "an argument too few": (edit("scale", "kernel(x, g)", "kernel(x)"), ["TL550 torch.testing"]),
    "an eager call without its output": (
        edit("linear_relu", "linear_relu(x, w, y)\n", "linear_relu(x, w)\n"),
        ["TL550 linear_relu"],
    ),
    "out_idx on an eager kernel": (
        edit("axpy", "@tilelang.jit", "@tilelang.jit(out_idx=[-1])"),
        ["TL530 @tilelang.jit"],
    ),
    "a host copy": (edit("axpy", "axpy(x, y, 2.0)", "axpy(x.contiguous(), y, 2.0)"), ["TL101 return axpy"]),
    "a host cast": (
        edit("linear_relu", "linear_relu(x, w, y)\n    return y", "linear_relu(x, w, y)\n    return y.half()"),
        ["TL103 return y.half"],
    ),
    "threads on the launch": (
        edit("scale", "T.Kernel(CORES)", "T.Kernel(CORES, threads=128)"),
        ["TL521 with T.Kernel"],
    ),
    "a grid of two dimensions": (
        edit("scale", "T.Kernel(CORES) as core", "T.Kernel(CORES, 1) as (core, _)"),
        ["TL521 with T.Kernel"],
    ),
    "the fork's is_npu": (edit("scale", "T.Kernel(CORES)", "T.Kernel(CORES, is_npu=True)"), ["TL521 with T.Kernel"]),
    "the fork's allocation": (edit("scale", "g_ub = T.alloc_shared", "g_ub = T.alloc_ub"), ["TL510 g_ub = T.alloc_ub"]),
    "the fork's pass config": (
        edit("scale", "out_idx=[-1]", 'out_idx=[-1], pass_configs={"tl.ascend_auto_sync": True}'),
        ["TL604 @tilelang.jit"],
    ),
    "a copy with unequal sides": (edit("scale", "T.copy(G, g_ub)", "T.copy(G[0:128], g_ub)"), ["TL441 T.copy(G[0"]),
    "a copy from GM to L0A": (edit("one_product", "T.copy(a_l1, a_l0)", "T.copy(a, a_l0)"), ["TL311 T.copy(a, a_l0"]),
    "a buffer of run-time size": (
        edit("narrow", 'T.const("width")', 'T.dynamic("width")'),
        ["TL407 x_ub = T.alloc_shared", "TL407 y_ub = T.alloc_shared"],
    ),
    "an accumulator in UB": (edit("matmul", "acc = T.alloc_l0c", "acc = T.alloc_shared"), ["TL307 T.gemm(a_l1"]),
    "out_idx on an input": (
        edit("scale", "out_idx=[-1]", "out_idx=[1]"),
        ["TL531 @tilelang.jit", "TL551 torch.testing"],
    ),
    "a store before the compute": (
        edit(
            "softmax",
            "        T.copy(x_ub, y[bx * band : (bx + 1) * band, :])\n",
            "",
            "        with T.SimtVF",
            "        T.copy(x_ub, y[bx * band : (bx + 1) * band, :])\n        with T.SimtVF",
        ),
        ["TL584 T.copy(x_ub, y"],
    ),
    "a mask of half a register": (edit("axpy", "S.pset(32)", 'S.pset(32, "PAT_VL32")'), ["TL562 S.vsts(o_ub"]),
    "a parallel loop outside a vector function": (
        edit("scale", "with T.SimtVF(threads=256):", "if True:"),
        ["TL560 for i, j in"],
    ),
    "one row for every item": (edit("narrow", "x[row, 0]", "x[0, 0]"), ["TL572 T.copy(x"]),
    "one row for every item of a ragged wave": (
        edit("narrow", "y[row, 0]", "y[0, 0]", "randn(48", "randn(50"),
        ["TL570 T.copy(y_ub"],
    ),
    "a coordinate left out": (edit("linear_relu", "w[col * tile,", "w[0,"), ["TL572 T.copy(w"]),
    "one depth step of three": (edit("linear_relu", "depth // tile", "depth // tile // 2"), ["TL572 for k in"]),
    "a copy into the output the wrong way round": (
        edit("axpy", "T.copy(o_ub, out[part * tile])", "T.copy(out[part * tile], o_ub)"),
        ["TL531 T.copy(out"],
    ),
    "a fragment's first column": (
        edit("softmax", "T.exp(values[i, j]", "T.exp(values[i, 0]"),
        ["TL574 values[i, j] = T.exp"],
    ),
    "registers that overlap": (edit("axpy", "y_ub[v * 64]", "y_ub[v * 4]"), ["TL574 S.vsts("]),
    "the first block's ids for all": (edit("histogram", "bx * 1024 + i", "i"), ["TL572 T.atomic_add"]),
    "a trip past the tensor in a sum": (edit("row_sums", "width // chunk", "width // chunk + 1"), ["TL585 T.copy(X"]),
}
