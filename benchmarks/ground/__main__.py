"""Start real web software in a network namespace, crawl it, and print a table."""

import argparse
import dataclasses
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.ground import namespace
from benchmarks.ground.application import PASSWORD, Application, WithAccounts
from benchmarks.ground.apps import APPLICATIONS
from benchmarks.ground.processes import ORIGIN, GroundError
from benchmarks.ground.result import HEADINGS
from benchmarks.ground.scenarios import SCENARIOS
from benchmarks.ground.site import install, started
from benchmarks.measure import table


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.ground",
        description=__doc__,
        epilog="What follows -- goes to `webcrawl crawl`, or is the command for --serve.",
    )
    parser.add_argument("names", nargs="*", metavar="APP", help=f"of: {', '.join(APPLICATIONS)}")
    parser.add_argument("--scenario", action="append", choices=SCENARIOS, help="may be repeated")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the jobs and request logs")
    parser.add_argument("--serve", metavar="APP", help="run a command beside one application")
    parser.add_argument("--private", action="store_true", help="serve it only after a login")
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])
    options.rest = words[split + 1 :]

    if options.serve and (options.names or options.scenario or not options.rest):
        parser.error("--serve takes one application, no scenario, and a command after --")
    names = [options.serve] if options.serve else options.names or APPLICATIONS
    if unknown := set(names) - APPLICATIONS.keys():
        parser.error(f"no application is called {unknown.pop()}: try {', '.join(APPLICATIONS)}")
    options.kinds = [APPLICATIONS[name] for name in names]
    if options.private and not (options.serve and issubclass(options.kinds[0], WithAccounts)):
        parser.error("--private needs --serve with an application that has a login")
    options.plays = [
        (kind, name)
        for kind in options.kinds
        for name in options.scenario or SCENARIOS
        if issubclass(kind, SCENARIOS[name].suits)
    ]
    if not options.plays:
        parser.error("those scenarios need an application that has a login")
    return options


def _serve(kind: type[Application], command: Sequence[str], keep: Path, *, private: bool) -> int:
    with started(kind, keep / f"{kind.name}-serve", private=private) as site:
        env = {"GROUND_URL": ORIGIN + kind.seed, "GROUND_LOG": str(site.recorder.log)}
        if issubclass(kind, WithAccounts):
            env |= {"GROUND_LOGIN_URL": ORIGIN + kind.login, "GROUND_USER": kind.user}
            env |= {"GROUND_PASSWORD": PASSWORD}
        try:
            return subprocess.run(command, env={**os.environ, **env}).returncode
        except OSError as error:
            raise GroundError(f"{command[0]} could not be run: {error.strerror}.") from error


def _prove(plays: Sequence[tuple[type[Application], str]], extra: Sequence[str], keep: Path) -> int:
    missed: list[str] = []

    def rows() -> Iterator[tuple[object, ...]]:
        for kind, name in plays:
            scenario = SCENARIOS[name]
            with started(kind, keep / f"{kind.name}-{name}", private=scenario.private) as site:
                result = scenario.play(site, extra)
            (site.output / "result.json").write_text(json.dumps(dataclasses.asdict(result)))
            missed.extend(result.missed)
            yield kind.name, name, *result.cells()

    table(HEADINGS, rows())
    return 1 if missed else 0


def main() -> int:
    options = _parse(sys.argv[1:])
    if not namespace.is_entered():
        for kind in dict.fromkeys(kind for kind, _ in options.plays):
            install(kind)
    namespace.enter()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to end the servers
    with tempfile.TemporaryDirectory(prefix="ground-") as scratch:
        keep = (options.keep or Path(scratch)).resolve()
        if options.serve:
            return _serve(options.kinds[0], options.rest, keep, private=options.private)
        return _prove(options.plays, options.rest, keep)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except GroundError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
