"""Real server programs, started on loopback for the tests."""

import contextlib
import itertools
import os
import random
import shutil
import socket
import subprocess
import urllib.request

import pytest
import redis

from tests.support.crawling import wait_until

# Below the ports that the kernel hands out, and a range for each process of the test run, so that
# nothing else takes the port of a server that is down for a moment.
_FIRST_PORT = 10_000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw20")[2:]) % 22_000
_ports = itertools.cycle(random.sample(range(_FIRST_PORT, _FIRST_PORT + 1000), 1000))


def free_port():
    for port in itertools.islice(_ports, 1000):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def installed(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return program


def from_conda_forge(name):
    """Return a program that Debian lacks. `.ci/run` installs it if the machine has micromamba."""
    if folder := os.environ.get("CONDA_SERVERS_DIR"):
        return installed(f"{folder}/bin/{name}")
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class Server:
    def __init__(self, directory):
        directory.mkdir(exist_ok=True)
        self.directory = directory
        self.port = free_port()
        self.log = directory / "server.log"
        self.command = []
        self.env = None

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.directory, env=self.env, stdout=log, stderr=log
            )
        wait_until(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class RedisServer(Server):
    def __init__(self, directory, *options, program=None):
        super().__init__(directory)
        self.url = f"redis://127.0.0.1:{self.port}"
        program = program or installed("redis-server", "valkey-server")
        self.command = [program, "--bind", "127.0.0.1", "--repl-diskless-sync-delay", "0"]
        self.command += ["--port", str(self.port), "--save", "", "--appendonly", "yes"]
        self.command += [str(option).replace("PORT", str(self.port)) for option in options]
        self.start()


class Sentinel(Server):
    """Watches a primary under the name `crawls`, and needs no other Sentinel to replace it."""

    def __init__(self, directory, primary, password=None, patience=1000):
        super().__init__(directory)
        self.url = f"redis://127.0.0.1:{self.port}"
        lines = [
            f"bind 127.0.0.1\nport {self.port}",
            f"sentinel monitor crawls 127.0.0.1 {primary.port} 1",
            f"sentinel down-after-milliseconds crawls {patience}",
            "sentinel failover-timeout crawls 5000",
            f"sentinel auth-pass crawls {password}" if password else "",
        ]
        (directory / "conf").write_text("\n".join(lines))
        self.command = [primary.command[0], directory / "conf", "--sentinel"]
        self.start()
        self.client = redis.from_url(self.url)

    def wait_for_a_replica(self):
        def is_ready():
            replicas = self.client.sentinel_slaves("crawls")
            return any(one["master-link-status"] == "ok" for one in replicas)

        wait_until(is_ready, every=0.1)

    def primary_port(self):
        return self.client.sentinel_master("crawls")["port"]


class Minio(Server):
    """An S3 server with one bucket, `crawls`."""

    def __init__(self, directory):
        super().__init__(directory)
        self.url, key, secret = (
            f"http://127.0.0.1:{self.port}",
            "KEYOFTHETEST",
            "s3cret-of-the-test",
        )
        self.variables = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
        self.variables |= {"AWS_ENDPOINT_URL": self.url}
        self.env = {"MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": secret, "HOME": str(directory)}
        self.env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}  # It must not ask for news.
        self.command = [from_conda_forge("minio"), "server", "--address", self.url[7:], "data"]
        (directory / "data/crawls").mkdir(parents=True)
        self.start()

    def start(self):
        def is_ready():
            with contextlib.suppress(OSError), opener.open(f"{self.url}/minio/health/cluster"):
                return True
            return False

        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        super().start()
        wait_until(is_ready, every=0.1)


class Proxy(Server):
    def __init__(self, directory, user, password):
        super().__init__(directory)
        self.url = f"http://{user}:{password}@127.0.0.1:{self.port}"
        config = f"Listen 127.0.0.1\nPort {self.port}\nBasicAuth {user} {password}\n"
        (directory / "conf").write_text(config)
        self.command = [installed("tinyproxy"), "-d", "-c", "conf"]
        self.start()


class Socks(Server):
    def __init__(self, directory, user, password):
        super().__init__(directory)
        schemes = ("socks5", "socks5h")
        self.urls = [f"{scheme}://{user}:{password}@127.0.0.1:{self.port}" for scheme in schemes]
        self.command = [installed("microsocks"), "-i", "127.0.0.1", "-p", str(self.port)]
        self.command += ["-u", user, "-P", password]
        self.start()


class _WebServer(Server):
    """Serves some files and a folder, with compression, over both http and https."""

    def __init__(self, directory, files, pem):
        super().__init__(directory)
        self.root, self.secure_port = directory / "site", free_port()
        (self.root / "folder").mkdir(parents=True)
        for name, content in files.items():
            (self.root / name).write_bytes(content)
        self.origins = [f"http://127.0.0.1:{self.port}", f"https://127.0.0.1:{self.secure_port}"]
        (directory / "conf").write_text(self.configure(pem))
        self.start()


class Nginx(_WebServer):
    def configure(self, pem):
        program = installed("nginx", "/usr/sbin/nginx")
        self.command = [program, "-p", self.directory, "-c", "conf", "-e", "stderr"]
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        return f"""daemon off; master_process off; pid pid; events {{}}
            http {{ access_log off; gzip on; {"".join(f"{k}_temp_path {k};" for k in kinds)}
            server {{ listen 127.0.0.1:{self.port}; listen 127.0.0.1:{self.secure_port} ssl;
            ssl_certificate {pem}; ssl_certificate_key {pem}; root {self.root}; }} }}"""


class Apache(_WebServer):
    def configure(self, pem):
        program = installed("apache2", "/usr/sbin/apache2")
        self.command = [program, "-X", "-d", self.directory, "-f", "conf"]
        modules = ("mpm_event", "authz_core", "dir", "filter", "deflate", "socache_shmcb", "ssl")
        lines = [f"LoadModule {m}_module /usr/lib/apache2/modules/mod_{m}.so" for m in modules]
        return (
            "\n".join(lines)
            + f"""
            ServerName 127.0.0.1\nPidFile pid\nErrorLog /dev/stderr\nDocumentRoot {self.root}
            Listen 127.0.0.1:{self.port}\nListen 127.0.0.1:{self.secure_port}
            SetOutputFilter DEFLATE
            <VirtualHost 127.0.0.1:{self.secure_port}>
            SSLEngine on\nSSLCertificateFile {pem}
            </VirtualHost>\n"""
        )
