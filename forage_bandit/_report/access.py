"""Who may read the live page, and the addresses at which it is found."""

import secrets
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import psutil


class Access:
    """`host` is what the user asked to listen on, and `bound` is the address that this gave."""

    def __init__(self, host: str, bound: str, port: int) -> None:
        self._host = host
        self._bound = ip_address(bound)
        self._port = port
        self._root = '/' if self._bound.is_loopback else f'/{secrets.token_urlsafe(12)}/'

    def addresses(self) -> list[str]:
        """Those that another device can use come first."""
        hosts = [self._host]
        if self._bound.is_unspecified:
            cards = psutil.net_if_stats()
            hosts = sorted((each.address for card, listed in psutil.net_if_addrs().items()
                            for each in listed if each.family == socket.AF_INET
                            and (card not in cards or cards[card].isup)),
                           key=lambda host: ip_address(host).is_loopback)
        return [f'http://{host}:{self._port}{self._root}' for host in hosts]

    def is_own(self, host_header: str) -> bool:
        """A web page can point a name of its own at this computer, and must then be refused.

        Any port will do, since a tunnel may have another.
        """
        try:
            name = urlsplit(f'//{host_header}').hostname or ''
        except ValueError:
            return False
        if address := _as_address(name):
            return address.is_loopback or not self._bound.is_loopback
        computer = socket.gethostname().lower()
        return name in ('localhost', self._host.lower()) or (
            not self._bound.is_loopback and name in (computer, f'{computer}.local'))

    def page_of(self, path: str) -> str | None:
        """What follows the token in a path, or None if the token is not there."""
        start = path[:len(self._root)]
        rest = path[len(self._root):]
        return rest if secrets.compare_digest(start.encode(), self._root.encode()) else None


def _as_address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None
