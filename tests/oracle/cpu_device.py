"""Executes generated PTO source on this machine's CPU, through pto-isa's own CPU back end."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

HOME = Path(os.environ.get("TL_ORACLE_HOME", Path.home() / ".cache/tl-oracle"))
TILELANG = HOME / "site/tilelang"


class NotModelled(RuntimeError):
    """The CPU back end could not build or finish this kernel. That says nothing about the kernel."""


def call_parameters(source):
    found = re.search(r"void call\((.*?)\)", source, re.S)
    return [p.strip() for p in found.group(1).split(",")] if found else []


def as_program(source):
    source = re.sub(r'#include ("acl/acl.h"|<runtime/rt_ffts.h>)', "", source)
    source = source.replace("#if defined(__DAV_C310_CUBE__)", "if (core::kind == core::CUBE) {")
    source = source.replace("#if defined(__DAV_C310_VEC__)", "if (core::kind != core::CUBE) {")
    source = source.replace("#endif", "}")
    source = re.sub(r"(\w+)<<<(.*), nullptr, stream>>>\((.*)\);", r"core::launch(\2, [&] { \1(\3); });", source)
    readers = ["core::map" if "*" in p else "atof" if "float" in p else "atoll" for p in call_parameters(source)[:-1]]
    arguments = "".join(f"{reader}(argv[{i}]), " for i, reader in enumerate(readers, 1))
    return f"{source}\nint main(int, char **argv) {{ call({arguments}nullptr); }}\n"


class CpuKernel:
    def __init__(self, source, optimisation="-O1"):
        self.folder = tempfile.TemporaryDirectory()
        self.program = Path(self.folder.name, "kernel")
        self.program.with_suffix(".cpp").write_text(as_program(source))
        command = [
            HOME / "gcc/bin/x86_64-conda-linux-gnu-g++",
            *("-std=c++23", optimisation, "-w", "-fpermissive", "-fno-strict-aliasing", "-pthread"),
            *("-static-libstdc++", "-static-libgcc", "-include", Path(__file__).with_name("cpu_core.h")),
            *(f"-I{TILELANG}/src", f"-I{TILELANG}/3rdparty/pto-isa/include"),
            *(self.program.with_suffix(".cpp"), "-o", self.program, "-ldl"),
        ]
        built = subprocess.run(command, capture_output=True, text=True)
        if built.returncode:
            raise NotModelled(next((s for s in re.findall(r"error: .*", built.stderr)), built.stderr)[:300])

    def __call__(self, arguments):
        """Each argument is a number, or a uint8 array that the kernel may write."""
        words = []
        for i, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                argument.tofile(path := f"{self.program}.{i}")
                argument = path
            words.append(str(argument))
        ran = subprocess.run([self.program, *words], capture_output=True, text=True)
        if ran.returncode:
            raise NotModelled(f"exit {ran.returncode}: {(ran.stdout + ran.stderr).strip()[-200:]}")
        for argument, word in zip(arguments, words, strict=False):
            if isinstance(argument, np.ndarray):
                argument[:] = np.fromfile(word, np.uint8)
