"""How fast one sender may feed."""

import threading

from ..errors import AtlasError

REQUESTS_A_SECOND, REQUESTS_IN_A_BURST = 100, 500
ROWS_A_SECOND, ROWS_IN_A_BURST = 5000, 200_000


class TooFastError(AtlasError):
    def __init__(self, wait: float) -> None:
        super().__init__(
            f"A token may send {REQUESTS_A_SECOND} requests and {ROWS_A_SECOND:,} rows a second. "
            "Nothing was stored; send it again after the wait in Retry-After."
        )
        self.wait = wait


class Allowance:
    """A token bucket for each sender."""

    def __init__(self, a_second: float, burst: float) -> None:
        self._a_second, self._burst = a_second, burst
        self._left: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def spend(self, sender: str, amount: float, now: float) -> None:
        with self._lock:
            left, then = self._left.get(sender, (self._burst, now))
            left = min(self._burst, left + max(now - then, 0) * self._a_second)
            if amount > left:
                raise TooFastError((amount - left) / self._a_second)
            self._left[sender] = left - amount, now
