"""Deploying to a real scrapyd, whose environment has the dependencies but not this package."""

import json
import subprocess
import sysconfig
import urllib.parse
import urllib.request
import venv
from collections import Counter
from pathlib import Path

import pytest

from tests.support.crawling import ENVIRONMENT, Process, wait_until
from tests.support.maze import maze, outcome
from tests.support.servers import Server
from tests.support.site import endless


class Scrapyd(Server):
    def __init__(self, directory, jobs_dir=""):
        super().__init__(directory)
        venv.create(directory / "env", symlinks=True)
        python = directory / "env/bin/python"
        # That folder's own .pth files, which name the checkout, are not read this way.
        packages = next(directory.glob("env/lib/*/site-packages"))
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        found = subprocess.run(
            [python, "-c", "import webcrawl"], cwd=directory, capture_output=True
        )
        assert b"No module named" in found.stderr
        options = f"bind_address = 127.0.0.1\nhttp_port = {self.port}\npoll_interval = 0.2\n"
        (directory / "scrapyd.conf").write_text(f"[scrapyd]\n{options}jobs_dir = {jobs_dir}\n")
        self.url = f"http://127.0.0.1:{self.port}/"
        self.env = {name: value for name, value in ENVIRONMENT.items() if "SCRAPY" not in name}
        self.command = [python, "-m", "scrapyd"]
        self.start()

    def deploy(self, source):
        with (source / "scrapy.cfg").open("a") as config:
            config.write(f"[deploy:n{self.port}]\nurl = {self.url}\nproject = webcrawl\n")
        assert '"status": "ok"' in Process(["scrapyd-deploy", f"n{self.port}"], source).wait().out

    def ask(self, action, **fields):
        form = urllib.parse.urlencode({"project": "webcrawl", **fields}, doseq=True)
        url, body = f"{self.url}{action}.json", None if action == "listjobs" else form.encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(url if body else f"{url}?{form}", body) as reply:
            answer = json.load(reply)
        assert answer["status"] == "ok", answer
        return answer

    def wait_until_idle(self, finished):
        wait_until(lambda: len(self.ask("listjobs")["finished"]) == finished)

    @property
    def logs(self):
        return "".join(map(Path.read_text, self.directory.glob("logs/*/*/*.log")))

    def kill(self):
        self.process.terminate()  # so that it ends its crawls
        self.process.wait()


@pytest.mark.parametrize("by", ["JOBDIR", "jobs_dir"])
def test_schedule_cancel_and_schedule_again_resumes(by, launch, source, serve, crawl, tmp_path):
    site = serve(maze(80))
    site.hold_after(12)
    node = launch(Scrapyd, tmp_path / "jobs" if by == "jobs_dir" else "")
    node.deploy(source)
    same = {"setting": f"JOBDIR={crawl.path}"} if by == "JOBDIR" else {"jobid": "news"}
    if by == "jobs_dir":
        crawl.path = tmp_path / "jobs/webcrawl/site/news"

    given = {"seeds": site.url(), "delay": 0}
    if by == "jobs_dir":
        given = {"config": tmp_path / "crawl.toml"}
        given["config"].write_text(f'delay = 0\n[[site]]\nseeds = ["{site.url()}"]')

    job = node.ask("schedule", spider="site", **given, **same)["jobid"]
    wait_until(lambda: site.is_holding)
    held = site.log.pop().target
    node.ask("cancel", job=job)
    node.wait_until_idle(1)
    site.release()
    assert crawl.fates(site)[held] == "queued"
    node.ask("schedule", spider="site", **same)
    node.wait_until_idle(2)

    assert len(outcome(crawl.rows())[1]) == 64
    # If the dead links come in a row, the crawl checks them with the seed and one of their own.
    repeated = (Counter(site.asked) - Counter(set(site.asked))).elements()
    assert sorted(target.rstrip("0123456789") for target in repeated) in ([], ["/", "/dead/"])
    assert "finished and complete" in node.logs


def test_two_nodes_on_one_redis_and_storage(launch, source, serve, new_crawl, redis_url, tmp_path):
    sites = [serve(maze(60, salt=n)) for n in range(2)]
    nodes, jobs = [launch(Scrapyd), launch(Scrapyd)], [new_crawl() for _ in range(3)]
    open_ended = serve(otherwise=endless(until=lambda: all(job.has_fetched() for job in jobs[:2])))
    for node in nodes:
        node.deploy(source)

    for node, job in zip(nodes, jobs, strict=False):
        settings = [f"REDIS_URL={redis_url}", f"JOBDIR={job.path}"]
        settings += [f"WEBCRAWL_STORAGE={tmp_path / 'storage'}"]
        seeds = ",".join(site.url() for site in (*sites, open_ended))
        node.ask(
            "schedule", spider="site", seeds=seeds, crawl_id="nodes", delay=0.1, setting=settings
        )
    for node in nodes:
        node.wait_until_idle(1)

    jobs[2].command("webcrawl", "merge", tmp_path / "storage", "--into", jobs[2].path).wait()
    assert len(outcome(jobs[2].rows(), sites)[1]) == 2 * 48
    assert all(job.query("SELECT 1 FROM visits") for job in jobs)
