"""The last few things used, kept in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Thing = TypeVar("Thing")


class Recent(Generic[Thing]):
    """Drops the least recently used past a total weight, but always keeps the newest."""

    def __init__(self, capacity: float, weigh: Callable[[Thing], float] = lambda _: 1) -> None:
        self._capacity, self._weigh = capacity, weigh
        self._kept: OrderedDict[Hashable, Thing] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """None is passed on but never kept."""
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        made = make()
        if made is None:
            return made
        with self._lock:
            made = self._kept.setdefault(key, made)
            while (
                len(self._kept) > 1 and sum(map(self._weigh, self._kept.values())) > self._capacity
            ):
                self._kept.popitem(last=False)
        return made

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
