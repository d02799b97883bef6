"""Ask the real compiler what it makes of a kernel script.

    tests/oracle/python tests/oracle/probe.py [--sources DIR] SCRIPT...

Runs each script as __main__ (it executes the script: use it only on code you trust), with NPU
tensors replaced by storage-less meta tensors, until the script ends or fails. Prints one JSON line
a script: each kernel it compiled, with its buffers, and per back end either the error or the
on-chip layout and `call` signature. --sources also saves what get_kernel_source() would return.
"""

import argparse
import json
import re
import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

import no_npu
import tilelang
import torch
from tilelang import tvm

BACK_ENDS = (("ascendc", "A3"), ("pto", "A5"))
MAX_KERNELS = 3
ALLOCATION = re.compile(r"auto (\w+) = ascend_(\w+)\.GetWithOffset<(\w+)>\((\d+), ?(\d+)\)")


def dim(extent):
    return int(extent) if isinstance(extent, (int, tvm.tir.IntImm)) else str(extent)


def lower(func, pass_configs, target, platform):
    with tvm.transform.PassContext(opt_level=3, config=pass_configs or {}):
        return tilelang.lower(func, target=target, platform=platform).kernel_source


def describe(func, pass_configs, source_stem):
    buffers = [func.buffer_map[p] for p in func.params if p in func.buffer_map]
    record = {
        "prim_func": str(func.attrs["global_symbol"]),
        "buffers": [{"name": b.name, "shape": [dim(s) for s in b.shape], "dtype": str(b.dtype)} for b in buffers],
        "pass_configs": {getattr(k, "value", k): v for k, v in (pass_configs or {}).items()},
    }
    for target, platform in BACK_ENDS:
        try:
            source = lower(func, pass_configs, target, platform)
        except Exception as error:
            record[target] = {"error": no_npu.last_line(error)}
            continue
        record[target] = {"call": re.search(r"void call\((.*?)\)", source, re.S).group(1)}
        if target == "ascendc":
            keys = ("name", "memory", "ctype", "elements", "offset")
            record[target]["on_chip"] = [
                dict(zip(keys, (*m[:3], int(m[3]), int(m[4])), strict=False)) for m in ALLOCATION.findall(source)
            ]
        if source_stem:
            Path(f"{source_stem}.{target}.cpp").write_text(source)
    return record


def stand_in_kernel(func, out_idx):
    def launch(*_args):
        wanted = [out_idx] if isinstance(out_idx, int) else list(out_idx or [])
        outputs = [func.buffer_map[func.params[i]] for i in wanted]
        tensors = [
            torch.empty([d if isinstance(d := dim(s), int) else 1 for s in b.shape], dtype=getattr(torch, str(b.dtype)))
            for b in outputs
        ]
        return tensors[0] if len(tensors) == 1 else tensors

    return MagicMock(side_effect=launch)


def probe(script, sources, report):
    kernels = []

    def compile_(func=None, out_idx=None, workspace_idx=None, pass_configs=None, **_):
        stem = sources and sources / f"{script.stem}.{len(kernels)}"
        kernels.append({"out_idx": out_idx, "workspace_idx": workspace_idx, **describe(func, pass_configs, stem)})
        report({"kernels": kernels})
        if len(kernels) == MAX_KERNELS:
            sys.exit(0)
        return stand_in_kernel(func, out_idx)

    sys.modules["tilelang.jit"].cached = compile_
    torch.testing.assert_close = lambda *a, **k: None
    with no_npu.tensors_on("meta"):
        return {
            "exit": no_npu.exit_status(lambda: runpy.run_path(str(script), run_name="__main__")),
            "kernels": kernels,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sources", type=lambda p: Path(p).resolve())
    parser.add_argument("scripts", nargs="+", type=Path)
    options = parser.parse_args()
    if options.sources:
        options.sources.mkdir(parents=True, exist_ok=True)
    (torch.randn(2, device="meta") + 1).float()  # torch loads its meta kernels on first use: do that once
    for script in options.scripts:
        path = script.resolve()
        found = no_npu.in_child(path, lambda report, path=path: probe(path, options.sources, report))
        del found["output"]
        print(json.dumps({"script": str(script), "kernels": [], **found}), flush=True)


if __name__ == "__main__":
    main()
