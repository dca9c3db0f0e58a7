"""The benchmarks: `./run python -m benchmarks [NAME...]`."""

import argparse
import compileall
import subprocess
import sys

import webcrawl
from benchmarks import (
    audit,
    continuous,
    dashboard,
    focus,
    formats,
    hosts,
    large,
    manuals,
    orders,
    peers,
    ranking,
    refresh,
    rendering,
    scale,
    search,
    storage,
)
from benchmarks.ground import namespace
from benchmarks.wire import report as wire

BENCHMARKS = {
    "manuals": manuals.side_by_side,
    "rendering": rendering.side_by_side,
    "rendering-memory": rendering.memory,
    "wire": wire.main,
    "polite": hosts.polite,
    "new-links": hosts.new_links,
    "wide": hosts.wide,
    "resume": scale.resume,
    "frontier": scale.frontier,
    "memory": scale.memory,
    "long": scale.long,
    "orders": orders.pagerank_collected,
    "orders-ground": orders.on_the_ground,
    "orders-made-up": orders.on_made_up_sites,
    "stalls": ranking.stalls,
    "focus": focus.harvest,
    "rank": ranking.million,
    "spam": focus.false_alarms,
    "refresh": refresh.simulated,
    "continuous": continuous.with_a_kill,
    "relevance": search.relevance,
    "formats": formats.at_scale,
    "files": large.files,
    "markdown": large.markdown,
    "audit": audit.of_real_sites,
    "audit-large": audit.at_scale,
    "storage": storage.cost,
    "storage-soak": storage.soak,
    "replay": formats.replay,
    "dashboard": dashboard.on_a_million,
    "watching": dashboard.beside_a_crawl,
}
# These link outside, so they run in a network namespace with loopback alone.
_OF_REAL_PAGES = (
    "manuals",
    "orders",
    "orders-ground",
    "focus",
    "spam",
    "relevance",
    "markdown",
    "audit",
    "storage",
)
_INSTALLS = {
    "manuals": peers.install,
    "orders-ground": orders.install_ground,
    "audit": audit.install_ground,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"no benchmark is called {unknown.pop()}")
    compileall.compile_dir(webcrawl.__path__[0], quiet=1)  # as installing it would
    for name in names:
        if name in _OF_REAL_PAGES and len(names) > 1:  # The others may need the network to install.
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
            continue
        if name in _OF_REAL_PAGES:
            if name in _INSTALLS and not namespace.is_entered():
                _INSTALLS[name]()
            namespace.enter()
        print(f"## {name}\n", flush=True)
        BENCHMARKS[name]()
