"""Flags and barriers between cores. Each carries the sender's clock, so that its receiver knows what has been done."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence

from tl_lint.runtime.execution.processor import Actor, Clock, Processor


class Meetings:
    def __init__(self) -> None:
        self._arrived: dict[Hashable, dict[Actor, deque[Clock]]] = defaultdict(lambda: defaultdict(deque))
        self._inboxes: dict[tuple[Actor, Hashable], deque[Clock]] = defaultdict(deque)

    def signal(self, core: Processor, flag: Hashable, senders: Sequence[Actor], receivers: Sequence[Actor]) -> None:
        """The receivers get the flag once every sender has set it."""
        arrived = self._arrived[flag, senders[0], len(senders)]
        arrived[core.actor].append(core.publish())
        if all(arrived[sender] for sender in senders):
            clock = arrived[senders[0]].popleft()
            for sender in senders[1:]:
                _learn(clock, arrived[sender].popleft())
            for receiver in receivers:
                self._inboxes[receiver, flag].append(clock)

    def wait(self, core: Processor, flag: Hashable, waiting: object) -> Iterator[object]:
        """Yields `waiting` for as long as the flag has not come."""
        inbox = self._inboxes[core.actor, flag]
        while not inbox:
            yield waiting
        _learn(core.known, inbox.popleft())


def _learn(known: Clock, news: Clock) -> None:
    for actor, time in news.items():
        if time > known.get(actor, 0):
            known[actor] = time
