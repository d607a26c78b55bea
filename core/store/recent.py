"""The last few things used, kept in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Thing = TypeVar("Thing")


class Recent(Generic[Thing]):
    """Drops the least recently used past a total weight, but always keeps the newest."""

    def __init__(self, capacity: float, weigh: Callable[[Thing], float] = lambda _: 1) -> None:
        self._capacity, self._weigh = capacity, weigh
        self._kept: OrderedDict[Hashable, Thing] = OrderedDict()
        self._making: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """None is passed on but never kept.

        A second asker waits for the first, or each of a page's callbacks would load its own copy.
        """
        with self._lock:
            turn = self._making.setdefault(key, threading.RLock())
        with turn:
            with self._lock:
                if key in self._kept:
                    self._kept.move_to_end(key)
                    return self._kept[key]
            if (made := make()) is not None:
                self._keep(key, made)
            return made

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()

    def _keep(self, key: Hashable, made: Thing) -> None:
        with self._lock:
            self._kept[key] = made
            weight = sum(map(self._weigh, self._kept.values()))
            while len(self._kept) > 1 and weight > self._capacity:
                weight -= self._weigh(self._kept.popitem(last=False)[1])
