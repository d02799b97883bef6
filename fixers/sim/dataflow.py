"""Which launches a tensor's contents depend on, at a given moment."""

from collections import defaultdict

from tl_lint.ir.buffers import Buffer
from tl_lint.readers.program import Program
from tl_lint.readers.torch.records import Effect, Launch, Operation
from tl_lint.readers.torch.tensor import Storage, Tensor, known_tensor

from .recording import Recorder

Launches = frozenset[int]  # by their times


class Dataflow:
    """The tensor model guesses which arguments a kernel writes. Here the kernel's traced body decides."""

    def __init__(self, program: Program, recorder: Recorder) -> None:
        self.program, self.recorder = program, recorder
        self._history: dict[Storage, list[tuple[int, Launches]]] = defaultdict(list)
        self.last_written: dict[Storage, int] = {}
        self._recorded = {operation for _, operation in recorder.operations}
        launches = [(time, each) for time, each in recorder.launches.items() if not each.activation.generic]
        events: list[tuple[int, Operation | Launch]] = [*recorder.operations, *launches]
        for time, event in sorted(events, key=lambda each: each[0]):
            if isinstance(event, Launch):
                self._launch(time, event)
            elif event.effect is not Effect.LAUNCH:
                self._operate(time, event)

    def behind(self, value: object, time: int) -> Launches:
        tensors = self.program.tensors.sources_of([value])
        return Launches().union(*[self._of(tensor, time) for tensor in tensors])

    def _of(self, tensor: Tensor, time: int, depth: int = 12) -> Launches:
        earlier = [launches for since, launches in self._history.get(tensor.storage, ()) if since <= time]
        found = earlier[-1] if earlier else Launches()
        for origin in {tensor.origin, tensor.storage.origin} - self._recorded:  # an opaque call, or paths that met
            if origin and depth:
                found = found.union(*[self._of(each, time, depth - 1) for each in origin.inputs if each is not tensor])
        return found

    def _operate(self, time: int, operation: Operation) -> None:
        if operation.effect in (Effect.WRITE, Effect.COPY) and operation.result in operation.inputs:
            self.last_written[operation.result.storage] = time
        takes_only_the_shape = operation.name.endswith("_like") or operation.name.startswith("new_")
        if not takes_only_the_shape:
            self._note(operation.result, time, Launches().union(*[self._of(each, time) for each in operation.inputs]))

    def _launch(self, time: int, launch: Launch) -> None:
        behind = Launches([time]).union(*[self._of(tensor, time) for tensor in launch.inputs])
        for tensor in (*launch.outputs, *self._written(launch)):
            self._note(tensor, time + 1, behind)
            self.last_written[tensor.storage] = time

    def _written(self, launch: Launch) -> list[Tensor]:
        if launch.expected is None:
            return launch.written
        kernel = self.program.kernel(launch.kernel)
        written = {region.buffer.storage for op in kernel.ops for region in op.writes}
        passed = (value for parameter, value in launch.bound if isinstance(parameter, Buffer) and parameter in written)
        return [tensor for value in passed if (tensor := known_tensor(value))] + launch.written * (not written)

    def _note(self, tensor: Tensor, time: int, launches: Launches) -> None:
        history = self._history[tensor.storage]
        if launches and not (history and launches <= history[-1][1]):
            history.append((time, launches | history[-1][1] if history else launches))
