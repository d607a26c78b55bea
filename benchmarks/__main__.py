"""Every benchmark, or the named ones: `python -m benchmarks [AREA ...]`. Run it on a quiet machine.

Results are kept in build/benchmarks, and each area's section of docs/figures.md is written anew.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from core.parallel import one_thread_per_library

from .figures import AREAS, KINDS, measure_and_keep, write_page
from .processes import keep_compiled_modules


def main() -> None:
    one_thread_per_library()
    keep_compiled_modules()
    jobs = [(area, kind) for area in AREAS for kind in KINDS]
    known = {*AREAS, *(f"{area}.{kind}" for area, kind in jobs)}
    if unknown := set(sys.argv[1:]) - known:
        sys.exit(f"No benchmark is named {unknown.pop()}. There are: {', '.join(AREAS)}.")
    for area, kind in jobs:
        if not sys.argv[1:] or {area, f"{area}.{kind}"} & set(sys.argv[1:]):
            print(f"{AREAS[area]['title']}: {KINDS[kind].lower()}", file=sys.stderr, flush=True)
            # A process each, so that none is warmed or crowded by the one before.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(measure_and_keep, area, kind).result()
    write_page()


if __name__ == "__main__":
    main()
