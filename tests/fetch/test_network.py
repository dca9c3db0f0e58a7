"""The address check and the DNS cache. Nothing here opens a socket."""

import asyncio
import socket

import pytest

from webcrawl.fetch.cookies import updated
from webcrawl.fetch.dns import ANSWER_TTL, FAILURE_TTL, Resolver
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.logins import Logins
from webcrawl.fetch.messages import FetchError

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.9 192.168.1.1 198.18.0.1
    224.0.0.1 255.255.255.255 :: ::1 fc00::1 fe80::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::a00:1 2002:a00:1:: 2001:db8::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_only_a_seeds_host_may_be_private(address):
    guard = Guard(["seed.test"], [])
    assert not guard.permits("other.test", address)
    assert guard.permits("www.seed.test", address)


@pytest.mark.parametrize("address", ["11.0.0.1", "172.32.0.1", "2a00::1", "::ffff:11.0.0.1"])
def test_public_addresses_pass(address):
    assert Guard([], []).permits("other.test", address)


def test_a_network_can_be_allowed():
    guard = Guard([], ["10.1.0.0/16", "fd00::/8"])
    addresses = ["10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "10.2.0.1"]
    assert [guard.permits("a.test", address) for address in addresses] == [True] * 3 + [False]


def test_answers_expire_and_failures_expire_sooner(monkeypatch):
    answers = [socket.gaierror(-2, "unknown name"), ["::1", "127.0.0.1"], ["127.0.0.2"]]

    def lookup(host):
        if isinstance(answer := answers.pop(0), OSError):
            raise answer
        return answer

    def ask_at(time):
        nonlocal now
        now = time
        try:
            return asyncio.run(resolver.addresses("a.test"))
        except FetchError as error:
            return error.reason

    monkeypatch.setattr("webcrawl.fetch.dns.system_lookup", lookup)
    monkeypatch.setattr("webcrawl.fetch.dns.monotonic", lambda: now)
    now, resolver = 0, Resolver()
    assert ask_at(0) == ask_at(FAILURE_TTL - 1) == "dns_error"
    assert ask_at(FAILURE_TTL) == ask_at(FAILURE_TTL + ANSWER_TTL - 1) == ["::1", "127.0.0.1"]
    assert ask_at(FAILURE_TTL + ANSWER_TTL) == ["127.0.0.2"]


def test_credentials_for_a_default_port_go_to_that_port_alone():
    logins = Logins({"a.test:443": {"user": "ann"}}, None, [])
    urls = ["https://a.test/", "https://a.test:8443/", "http://a.test/"]
    assert [bool(logins.fields_for(url)) for url in urls] == [True, False, False]


def test_a_cookie_with_a_control_character_is_dropped():
    assert [cookie.name for cookie in updated([], "http://a.test/", ["a=b\rc", "d=e"])] == ["d"]
