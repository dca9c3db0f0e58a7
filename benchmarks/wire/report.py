"""The differential test at length, the choice of a parser, and a fuzz run."""

import resource
import time
from collections import Counter

from benchmarks.measure import table
from benchmarks.wire import libraries
from benchmarks.wire.cases import case
from benchmarks.wire.differential import DIFFERENCES, compare, server
from benchmarks.wire.fuzz import LIMIT, fuzz

_CASES, _FUZZED = 3000, 200_000


def main() -> None:
    with server() as origin:
        verdicts = {seed: compare(origin, seed) for seed in range(_CASES)}
        counts = Counter(verdicts.values()).most_common()
        table(("verdict", "cases", "why"), ((v, n, DIFFERENCES.get(v, "")) for v, n in counts))
        same = (seed for seed, verdict in verdicts.items() if verdict == "same")
        whole = [
            seed for seed in same if case(seed).traits.isdisjoint({"cut short", "unasked part"})
        ]
        table(("parser", f"refused, of {len(whole)}", "µs"), libraries.rows(origin, whole))
    slowest, before = 0.0, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for seed in range(_FUZZED):
        started = time.process_time()
        assert fuzz(seed) <= LIMIT, seed
        slowest = max(slowest, time.process_time() - started)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    row = _FUZZED, f"{slowest * 1000:.0f} ms", f"{grown:.0f} MB"
    table(("damaged responses", "slowest", "growth of the peak memory"), [row])
