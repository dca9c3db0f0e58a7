"""The address guard, which keeps a crawled page from leading us into a private network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from webcrawl.urls.resolve import without_www
from webcrawl.urls.seed_index import SeedIndex

# In these IPv6 networks, the last 32 bits are the IPv4 address that a packet ends up at.
_CARRY_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "64:ff9b::/96")))
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # Older Pythons call these global.


def is_public(address: IPv4Address | IPv6Address) -> bool:
    address = _destination(address)
    if isinstance(address, IPv6Address):
        return address in _GLOBAL_UNICAST and address.is_global and not address.teredo
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour or address


class Guard:
    def __init__(
        self, hosts: Iterable[str], networks: Iterable[str], seeds: SeedIndex | None = None
    ) -> None:
        """The user has named the `hosts`, and those of the `seeds`."""
        self._trusted = set(map(without_www, hosts))
        self._seeds = seeds
        self._networks = [ip_network(network) for network in networks]

    def trust(self, host: str) -> None:
        self._trusted.add(without_www(host))

    def trusts(self, host: str) -> bool:
        """Return whether the user has named a host."""
        if (
            self._seeds
            and without_www(host) not in self._trusted
            and any(self._seeds.at_host(host))
        ):
            self.trust(host)
        return without_www(host) in self._trusted

    def permits(self, host: str, address: str) -> bool:
        if self.trusts(host):
            return True
        parsed = ip_address(address)
        return is_public(parsed) or any(_destination(parsed) in n for n in self._networks)
