"""The package, installed outside the checkout. Its dependencies are borrowed from this one."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from itertools import chain

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.crawling import ROOT
from tests.support.site import article


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "source"]):
        run("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_webcrawl_crawls_from_anywhere(package, source, tmp_path, serve, redis_url):
    target = tmp_path / "installed"
    flags = ["--no-deps", "--no-build-isolation", "--no-index", "--target", target]
    run(sys.executable, "-m", "pip", "install", *flags, package(source))
    dashboard = [path.relative_to(source) for path in source.glob("webcrawl/dashboard/[st]*/*")]
    assert len(dashboard) > 10
    assert [path for path in dashboard if not (target / path).exists()] == []
    shutil.rmtree(source)

    site = serve({"/": article("home", "/a"), "/a": article("a")})
    # Without site-packages' own start-up files, the checkout is out of reach.
    env = {"PYTHONPATH": f"{target}:{sysconfig.get_path('purelib')}"}
    webcrawl = [sys.executable, "-S", target / "bin" / "webcrawl"]
    for job, store in (("embedded", []), ("shared", ["-s", f"REDIS_URL={redis_url}"])):
        run(
            *webcrawl, "crawl", site.url(), "--job", job, "--delay=0", *store, cwd=tmp_path, env=env
        )
        assert len(run(*webcrawl, "export", job, cwd=tmp_path, env=env).splitlines()) == 2


def test_the_pinned_requirements_are_within_the_declared_ranges():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = chain(project["dependencies"], *project["optional-dependencies"].values())
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    pinned = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in pins}
    for wanted in map(Requirement, declared):
        assert pinned[canonicalize_name(wanted.name)] in wanted.specifier, wanted
