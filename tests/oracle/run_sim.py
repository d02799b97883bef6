"""Run *_sim.py scripts with no CANN: real compiler, stand-in camodel runtime, kernel on the CPU.

    tests/oracle/python tests/oracle/run_sim.py [--device cpu|idle|none] [--sources DIR] SCRIPT...

Real: the script, tilelang.lower, the generated PTO code and ctypes' argument conversion.
Stand-ins: the CANN folder, bisheng and the rt* functions. PyTorch has no `npu`.
With --device idle the kernel computes
nothing, so a sound script must FAIL; with --device none the run stops once the kernel is lowered.
Prints one JSON line a script: exit status, `call` signature, the faults seen and the last output.
"""

import argparse
import ctypes
import json
import os
import runpy
import sys
from ctypes import CFUNCTYPE, POINTER, c_int, c_int32, c_uint16, c_uint64, c_void_p
from pathlib import Path
from types import SimpleNamespace

import no_npu
import numpy as np
import torch
from cpu_device import CpuKernel, call_parameters
from tilelang.jit.adapter.libgen import LibraryGenerator

KERNEL_LIBRARY = "stand_in_kernel.so"
SCALARS = {"int32_t": c_int32, "int": c_int32, "int64_t": ctypes.c_int64, "float": ctypes.c_float}


class Restart(BaseException):
    pass


class Machine:
    def __init__(self, device):
        self.device, self.memory, self.execute = device, {}, lambda arguments: None
        self.source, self.faults, self.launches = "", [], 0

    def malloc(self, out, size, _kind, _module):
        block = np.zeros(max(size, 1), np.uint8)
        self.memory[block.ctypes.data] = block
        out[0] = block.ctypes.data
        return 0

    def memcpy(self, dst, dst_size, src, size, kind):
        block = self.memory.get({1: dst, 2: src}.get(kind))
        if block is None or size > min(block.size, dst_size):
            self.faults.append(f"rtMemcpy kind {kind} of {size} bytes does not fit a device block")
            return 1
        ctypes.memmove(dst, src, size)
        return 0

    def memset(self, dst, _dst_size, value, size):
        self.memory[dst][:size] = value
        return 0

    def runtime(self):
        def function(body, *argtypes):
            return CFUNCTYPE(c_int, *argtypes)(body)

        def succeed(*_):
            return 0

        return SimpleNamespace(
            rtMalloc=function(self.malloc, POINTER(c_void_p), c_uint64, c_int, c_uint16),
            rtMemcpy=function(self.memcpy, c_void_p, c_uint64, c_void_p, c_uint64, c_int),
            rtMemset=function(self.memset, c_void_p, c_uint64, ctypes.c_uint32, c_uint64),
            rtStreamCreate=function(succeed, c_void_p, c_int32),
            **{name: function(succeed, c_int32) for name in ("rtSetDevice", "rtDeviceReset")},
            **{name: function(succeed, c_void_p) for name in ("rtFree", "rtStreamSynchronize", "rtStreamDestroy")},
        )

    def kernel(self):
        types = [
            c_void_p if "*" in p else SCALARS.get(p.split()[0], ctypes.c_int64) for p in call_parameters(self.source)
        ]

        def body(*args):
            self.launches += 1
            if len(call.argtypes) != len(types):
                self.faults.append(f"call takes {len(types)} arguments, argtypes has {len(call.argtypes)}")
            values = [self.memory.get(a) if t is c_void_p else a for a, t in zip(args[:-1], types, strict=False)]
            if any(value is None for value in values):
                self.faults.append("call got a pointer that rtMalloc did not return")
            elif status := no_npu.exit_status(lambda: self.execute(values)):
                self.faults.append(status)

        call = CFUNCTYPE(None, *types)(body)
        return SimpleNamespace(call=call)


def lay_out_cann(home):
    for folder in ("bin", "x86_64-linux/lib64", "aarch64-linux/lib64", "tools/simulator/Ascend950PR_9599/lib"):
        (home / folder).mkdir(parents=True)
    (home / "bin/setenv.bash").touch()
    (home / "tools/simulator/Ascend950PR_9599/lib/libruntime_camodel.so").touch()
    os.environ["ASCEND_HOME_PATH"] = str(home)


def run(script, machine, real_cdll=ctypes.CDLL):
    def cdll(path, *args, **kwargs):
        name = Path(str(path)).name
        stand_in = {"libruntime_camodel.so": machine.runtime, KERNEL_LIBRARY: machine.kernel}.get(name)
        return stand_in() if stand_in else real_cdll(path, *args, **kwargs)

    def compile_lib(generator, *_, **__):
        machine.source, generator.libpath = generator.lib_code, KERNEL_LIBRARY
        if machine.device == "none":
            sys.exit(0)
        if machine.device == "cpu":
            machine.execute = CpuKernel(machine.source)

    def restart(_path, _argv, env=None):
        os.environ.update(dict(env or {}))
        raise Restart

    ctypes.CDLL = cdll
    os.execv = os.execve = os.execvpe = restart
    LibraryGenerator.compile_lib = compile_lib
    LibraryGenerator.remove_lib = lambda _: None
    for _ in range(2):
        try:
            return no_npu.exit_status(lambda: runpy.run_path(str(script), run_name="__main__"))
        except Restart:
            continue
    return "restarts itself forever"


def observe(script, options):
    lay_out_cann(Path.cwd() / "cann")
    vars(torch).pop("npu", None)  # the simulator is for machines that have none
    machine = Machine(options.device)
    status = run(script, machine)
    if options.sources and machine.source:
        (options.sources / f"{script.stem}.pto.cpp").write_text(machine.source)
    return {
        "exit": status,
        "call": call_parameters(machine.source),
        "launches": machine.launches,
        "faults": machine.faults,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=["cpu", "idle", "none"], default="cpu")
    parser.add_argument("--sources", type=lambda p: Path(p).resolve())
    parser.add_argument("scripts", nargs="+", type=Path)
    options = parser.parse_args()
    if options.sources:
        options.sources.mkdir(parents=True, exist_ok=True)
    for script in options.scripts:
        path = script.resolve()
        found = no_npu.in_child(path, lambda _report, path=path: observe(path, options))
        print(json.dumps({"script": str(script), **found}), flush=True)


if __name__ == "__main__":
    main()
