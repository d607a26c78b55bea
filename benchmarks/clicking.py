"""Timing a click in a real browser, in turn with the stock page, so that load slows both alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from playwright.sync_api import Page

from .harness import Measurement
from .serving import DRAWN

MOST_TIMES_STOCK = 2
LIST_ROWS = "document.querySelector('#patients-grid .ag-row a')"
CHART = "document.querySelector('#patient-tracks .trace, #patient-tracks.undrawn')"
_CLICKS_A_STOCK_PAGE = 5
# Seconds until `shows` holds at a frame, then until the window is drawn, and then the whole page.
# Each must last some frames, since one callback's answer may start another.
_TIMED = """async ([action, shows]) => {
    const drawn = DRAWN, start = performance.now();
    const inWindow = (part) => {
        const { top, bottom } = part.getBoundingClientRect();
        return top < innerHeight && bottom > 0;
    };
    const since = [];
    ACTION;
    for (let calm = 0; calm < 4; ) {
        await new Promise(requestAnimationFrame);
        await new Promise((painted) => setTimeout(painted));
        const now = (performance.now() - start) / 1000;
        const holds = [since[0] || (SHOWS)];
        holds.push(holds[0] && drawn(inWindow), holds[0] && drawn());
        holds.forEach((held, at) => (since[at] = held ? (since[at] ?? now) : undefined));
        calm = holds[2] ? calm + 1 : 0;
        if (now > 60) throw new Error(`not drawn: ${action}, ${shows}`);
    }
    return since;
}""".replace("DRAWN", DRAWN)
FIRST, WINDOW, WHOLE = range(3)
Times = list[float]


def timed(page: Page, action: str, shows: str = "true") -> Times:
    return page.evaluate(_TIMED.replace("ACTION", action).replace("SHOWS", shows), [action, shows])


def opened(page: Page, action: str, shows: str = "true") -> Times:
    """For an action that leads to another page."""
    leave = f"const old = document.querySelector('main h1'); {action}"
    return timed(page, leave, f"old !== document.querySelector('main h1') && {shows}")


def visited(page: Page, address: str, shows: str = "true") -> Times:
    return opened(page, f"atlas.go({address!r})", shows)


@dataclass
class Clicks:
    stock: Page
    times: dict[tuple[str, str], list[Times]] = field(default_factory=lambda: defaultdict(list))
    stock_times: list[float] = field(default_factory=list)

    def add(self, feature: str, cohort: str, times: Times) -> None:
        self.times[feature, cohort].append(times)
        if sum(map(len, self.times.values())) % _CLICKS_A_STOCK_PAGE == 1:
            self.stock_times.append(self.open_stock())

    def open_stock(self) -> float:
        link = "document.querySelector('a[href=\"%s\"]').click()"
        timed(self.stock, link % "/", "document.querySelector('main h2')")
        return opened(self.stock, link % "/figure")[WINDOW]

    def measurements(self) -> Iterator[Measurement]:
        stock, usual = np.percentile(self.stock_times, [95, 50])
        beside = f"median {usual:.3f} s, of {len(self.stock_times)}"
        feature = "Open a stock Dash page again, 95th percentile"
        yield Measurement(feature, "page", "one figure of 1,000 points", stock, "s", beside=beside)
        for (feature, cohort), times in self.times.items():
            slow = np.percentile(times, 95, axis=0)
            beside = (
                f"the window is drawn in {slow[WINDOW]:.3f} s, the whole page in "
                f"{slow[WHOLE]:.3f} s; median {np.median(times, axis=0)[WINDOW]:.3f} s, "
                f"of {len(times)}"
            )
            yield Measurement(
                f"{feature}, 95th percentile",
                "page",
                cohort,
                slow[WINDOW] / stock,
                "× stock",
                MOST_TIMES_STOCK,
                beside=beside,
            )
