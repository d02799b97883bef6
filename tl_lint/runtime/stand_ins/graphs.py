"""`torch.npu.NPUGraph`: work that is captured once, and repeated on the same memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from tl_lint.runtime.host.devices import Devices, is_write, notes_of, tensors_among, unobserved
from tl_lint.runtime.host.launcher import Launcher


class Graph:
    def __init__(self) -> None:
        self.steps: list[Callable[[], object]] = []

    def record(
        self, name: str, function: Any, args: Sequence[Any], keywords: Mapping[str, Any], result: object
    ) -> None:
        given = [notes_of(each) for each in tensors_among((*args, *keywords.values()))]
        if any(each.is_npu for each in given) and "device" not in keywords:
            made = [each for each in tensors_among([result]) if notes_of(each) not in given]

            def repeat() -> None:
                for old, new in zip(made, tensors_among([function(*args, **keywords)]), strict=False):
                    old.copy_(new)

            if made or is_write(name, keywords):
                self.steps.append(repeat)

    def replay(self) -> None:
        with unobserved(), torch.no_grad():
            for step in self.steps:
                step()

    def reset(self) -> None:
        self.steps = []


class Graphs:
    """A device runs nothing during a capture. Here torch's calls do run, to have results; launches wait."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self._capturing: Graph | None = None

    @contextmanager
    def capture(self, graph: Graph, *_: object, **__: object) -> Iterator[None]:
        self._capturing, self._devices.recorder = graph, graph.record
        try:
            yield
        finally:
            self._capturing = self._devices.recorder = None

    def is_capturing(self) -> bool:
        return self._capturing is not None

    def launch(self, launcher: Launcher, args: Sequence[object], keywords: Mapping[str, object]) -> list[Any]:
        values, run = launcher.prepare(args, keywords)
        if self._capturing:
            self._capturing.steps.append(run)
        else:
            run()
        return values
