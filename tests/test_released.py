"""These tests fail if anything that a release offered to its users is gone.

tests/formats/1/released.json was recorded from the release that wrote format 1, and is never
edited. Later releases may offer more than it lists.
"""

import dataclasses
import inspect
import json
import pkgutil
import socket
from importlib.metadata import entry_points

import click
import pytest

from tests.support.crawling import ROOT, Crawl
from tests.support.dashboard import Dashboard
from tests.support.site import Reply, Site, article
from webcrawl.cli.main import cli
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.items import Page
from webcrawl.options.arguments import parse_options

RELEASED = json.loads((ROOT / "tests" / "formats" / "1" / "released.json").read_text())

# The tests share one job, so they run in one process.
pytestmark = pytest.mark.xdist_group("released")


@pytest.fixture(scope="module")
def site():
    site = Site({"/": article("home", "/a", "/dead"), "/a": article("a")})
    yield site
    site.stop()


@pytest.fixture(scope="module")
def job(site, tmp_path_factory):
    """Return a finished crawl that was given each released argument and setting.

    An empty value stands for the default, and an unknown name would end the crawl with status 2.
    """
    crawl = Crawl(tmp_path_factory.mktemp("released"))
    given = dict.fromkeys([*RELEASED["arguments"], *RELEASED["settings"]], "")
    crawl(**given | {"seeds": site.url(), "delay": 0})
    yield crawl
    for process in crawl.processes:
        process.kill()


def missing(released, present):
    return [name for name in released if name not in present]


def commands_of(command, name="webcrawl"):
    """Yield the name of a command and of each one below it, with a description of its inputs."""
    context, inputs = click.Context(command), {"arguments": [], "flags": {}}
    for one in command.params:
        choices = list(getattr(one.type, "choices", []))
        if isinstance(one, click.Argument):
            inputs["arguments"].append({"required": one.required, "many": one.nargs == -1})
            continue
        takes = "nothing" if one.is_flag else "values" if one.multiple else "a value"
        for flag in one.opts + one.secondary_opts:
            inputs["flags"][flag] = {"takes": takes, "choices": choices, "required": one.required}
    yield name, inputs
    for part in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands_of(command.get_command(context, part), f"{name} {part}")


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_takes_what_it_took(name):
    released, present = RELEASED["commands"][name], dict(commands_of(cli))[name]
    assert present["arguments"] == released["arguments"]
    assert missing(released["flags"], present["flags"]) == []
    for flag, now in present["flags"].items():
        then = released["flags"].get(flag, now | {"required": False})
        assert now["takes"] == then["takes"], flag
        assert now["required"] <= then["required"], flag
        assert missing(then["choices"], now["choices"]) == [], flag


def test_the_program_is_installed_under_its_name():
    assert callable(entry_points(group="console_scripts")["webcrawl"].load())


def test_the_arguments_and_settings_are_accepted(job, site):
    assert job.fates(site) == {"/": "stored", "/a": "stored", "/dead": "http_error"}
    for name, choices in RELEASED["arguments"].items():
        assert [parse_options({name: choice})[name] for choice in choices] == choices


def test_an_export_has_the_fields_in_their_order(job):
    header = job.webcrawl("export", "--format", "csv").out.splitlines()[0].split(",")
    row = json.loads(job.webcrawl("export").out.splitlines()[0])
    assert [name for name in header if name in RELEASED["fields"]] == RELEASED["fields"]
    assert missing(RELEASED["fields"], row) == []
    assert missing(RELEASED["page_fields"], [one.name for one in dataclasses.fields(Page)]) == []


def test_outcomes_and_reasons_keep_their_names():
    assert missing(RELEASED["outcomes"], list(Outcome)) == []
    assert missing(RELEASED["reasons"], list(Reason)) == []


def test_the_dashboard_answers_on_its_routes(job, site, serve):
    """Check that each route is known. It may refuse a bare request, or not be ready yet."""
    searxng = serve(otherwise=Reply('{"results": []}', type="application/json"))
    dashboard = Dashboard(job, f"--set=WEBCRAWL_SEARXNG_URL={searxng.url()}")
    for route, keys in RELEASED["routes"].items():
        method, path = route.format(host=site.host, url=site.url()).split()
        body = {"url": site.url()} if method == "POST" else None
        with dashboard.ask(path, body) as answer:
            assert answer.status in (200, 202, 204, 400, 409), route
        if keys:
            assert missing(keys, dashboard.json(path.removeprefix("/api"))) == [], route
    dashboard.process.popen.terminate()
    dashboard.process.wait()


@pytest.mark.parametrize("command", RELEASED["exit_statuses"])
def test_a_command_ends_with_its_status(command, job, site, crawl):
    if "{stopped}" in command:
        crawl(site, max_pages=1)
    if "{damaged}" in command:
        crawl(site)
        next(crawl.path.glob("warc/*")).unlink()
    places = dict.fromkeys(("new", "stopped", "damaged"), crawl.path) | {"finished": job.path}
    with socket.socket() as closed:  # It holds a port without listening, so it refuses all callers.
        closed.bind(("127.0.0.1", 0))
        places |= {"site": site.url(""), "closed": f"127.0.0.1:{closed.getsockname()[1]}"}
        words = [word.format(**places) for word in command.split()]
        crawl.command(*words).wait(RELEASED["exit_statuses"][command])


def parameters_of(function):
    """Return the parameters as they are written, with `=` in the place of a default."""
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        marks.get(one.kind, "") + one.name + "=" * (one.default is not one.empty)
        for one in inspect.signature(function).parameters.values()
    ]


@pytest.mark.parametrize("name", RELEASED["python"])
def test_a_public_name_takes_what_it_took(name):
    """Allow new parameters only behind the released ones, and only with defaults."""
    found, released = pkgutil.resolve_name(name), RELEASED["python"][name]
    if released is not None:
        present = parameters_of(found)
        named = [one for one in released if not one.startswith("*")]
        assert present[: len(named)] == named
        assert missing(released, present) == []
        assert all(one[-1] == "=" or one[0] == "*" for one in missing(present, released))
