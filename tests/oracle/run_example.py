"""Run ordinary TileLang-Ascend scripts with no NPU: real compiler, kernels executed on the CPU.

    tests/oracle/python tests/oracle/run_example.py [--device cpu|idle] SCRIPT...

"NPU" tensors are CPU tensors. Every kernel is lowered for pto/A5 with its own pass_configs.
With --device idle kernels compute nothing, so a script whose check is sound must FAIL.
Prints one JSON line a script: exit status, buffer shapes of each kernel compiled, last output.
"""

import argparse
import json
import runpy
import sys
from pathlib import Path

import no_npu
import tilelang
import torch
from cpu_device import CpuKernel, call_parameters
from tilelang import tvm


class Kernel:
    def __init__(self, func, out_idx, workspace_idx, pass_configs, device):
        with tvm.transform.PassContext(opt_level=3, config=pass_configs or {}):
            artifact = tilelang.lower(func, target="pto", platform="A5")
        self.source, self.params = artifact.kernel_source, artifact.params
        declared = len(func.params)

        def positions(indexes):
            return [i % declared for i in ([indexes] if isinstance(indexes, int) else indexes or [])]

        self.outputs = positions(out_idx)
        self.allocated = {*self.outputs, *positions(workspace_idx), *range(declared, len(self.params))}
        self.execute = CpuKernel(self.source) if device == "cpu" else lambda arguments: None

    def get_kernel_source(self):
        return self.source

    def __call__(self, *inputs):
        given = dict(zip((i for i in range(len(self.params)) if i not in self.allocated), inputs, strict=False))
        sizes = {
            extent: size
            for i, tensor in given.items()
            for extent, size in zip(self.params[i].shape, getattr(tensor, "shape", ()), strict=False)
            if isinstance(extent, tvm.tir.Var)
        }

        def size(extent):
            if isinstance(extent, int):
                return extent
            bound = tvm.tir.stmt_functor.substitute(extent, {v: tvm.tir.IntImm(v.dtype, n) for v, n in sizes.items()})
            return int(tvm.arith.Analyzer().simplify(bound))

        values = [
            given[i] if i in given else torch.zeros([size(e) for e in p.shape], dtype=p.dtype)
            for i, p in enumerate(self.params)
        ]
        by_name = {variable.name: n for variable, n in sizes.items()}
        symbols = [by_name[p.split()[-1]] for p in call_parameters(self.source)[len(values) : -1]]
        raw = [v.detach().view(-1).view(torch.uint8).numpy() if torch.is_tensor(v) else v for v in values]
        self.execute(raw + symbols)
        results = [values[i] for i in self.outputs]
        return results[0] if len(results) == 1 else results


def run(script, device):
    compiled = []

    def compile_(func=None, out_idx=None, workspace_idx=None, pass_configs=None, **_):
        compiled.append([f"{b.dtype}{list(b.shape)}" for p in func.params if (b := func.buffer_map.get(p)) is not None])
        return Kernel(func, out_idx, workspace_idx, pass_configs, device)

    sys.modules["tilelang.jit"].cached = compile_
    with no_npu.tensors_on("cpu"):
        return {
            "exit": no_npu.exit_status(lambda: runpy.run_path(str(script), run_name="__main__")),
            "compiled": compiled,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=["cpu", "idle"], default="cpu")
    parser.add_argument("scripts", nargs="+", type=Path)
    options = parser.parse_args()
    for script in options.scripts:
        path = script.resolve()
        found = no_npu.in_child(path, lambda _report, path=path: run(path, options.device))
        print(json.dumps({"script": str(script), **found}), flush=True)


if __name__ == "__main__":
    main()
