import compileall
import shutil

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.authority import Authority  # noqa: E402
from tests.support.crawling import ROOT, Crawl  # noqa: E402
from tests.support.servers import RedisServer  # noqa: E402
from tests.support.site import Site  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """As installing would. Or with PYTHONDONTWRITEBYTECODE each crawl would compile it all anew."""
    compileall.compile_dir(ROOT / "webcrawl", quiet=1)


@pytest.fixture
def serve():
    """Starts sites, and stops them after the test."""
    sites = []

    def start(*args, **kwargs):
        sites.append(Site(*args, **kwargs))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server.url
    server.kill()


@pytest.fixture
def launch(tmp_path):
    """Starts server programs, and ends them after the test."""
    servers = []

    def start(kind, *args, **kwargs):
        servers.append(kind(tmp_path / f"server{len(servers)}", *args, **kwargs))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def own_redis(launch):
    """Starts servers for a test that needs them set up specially, or stops them."""
    return lambda *options, **more: launch(RedisServer, *options, **more)


@pytest.fixture
def new_crawl(tmp_path):
    crawls = []

    def make(**defaults):
        crawls.append(Crawl(tmp_path / f"crawl{len(crawls)}", **defaults))
        return crawls[-1]

    yield make
    for crawl in crawls:
        for process in crawl.processes:
            process.kill()


@pytest.fixture
def crawl(new_crawl):
    return new_crawl()


@pytest.fixture(params=["sqlite", "redis"])
def any_crawl(request, new_crawl):
    """A crawl on each store in turn."""
    if request.param == "sqlite":
        return new_crawl()
    return new_crawl(REDIS_URL=request.getfixturevalue("redis_url"))


@pytest.fixture
def source(tmp_path):
    """A copy of what a package is built from."""
    source = tmp_path / "source"
    shutil.copytree(ROOT / "webcrawl", source / "webcrawl", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(ROOT / name, source)
    return source
