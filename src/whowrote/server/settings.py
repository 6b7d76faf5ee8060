"""How a server is set up, and who may talk to it."""

import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from whowrote.errors import UsageError

TOKEN_VARIABLE = "WHOWROTE_TOKEN"
DEFAULT_HOST, DEFAULT_PORT, DEFAULT_MEGABYTES = "127.0.0.1", 8000, 5.0


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


@dataclass(frozen=True)
class Access:
    host: str = DEFAULT_HOST
    allowed_hosts: Sequence[str] = ()
    token: str | None = None  # for corrections
    max_megabytes: float = DEFAULT_MEGABYTES

    def __post_init__(self) -> None:
        if not 0 < self.max_megabytes <= 1000:
            raise UsageError(f"max_megabytes must be above 0 and at most 1000, not {self.max_megabytes}.")
        if self.token is not None and not (self.token and all("!" <= letter <= "~" for letter in self.token)):
            raise UsageError("A token is made of ASCII letters, digits and punctuation, without spaces.")
        for name in self.allowed_hosts:
            if not name or set(name) & set("/:* "):
                raise UsageError(f"--allow-host takes a bare name, such as texts.example.org, not {name!r}.")

    @property
    def most_bytes(self) -> int:
        return int(self.max_megabytes * 10**6)

    @property
    def local(self) -> bool:
        """Whether only this machine is meant to reach the server."""
        address = as_address(self.host)
        return (address.is_loopback if address else self.host.lower() == "localhost") and not self.allowed_hosts

    @cached_property
    def names(self) -> frozenset[str]:
        own = [] if self.local else [socket.gethostname()]
        return frozenset(name.lower() for name in ("localhost", self.host, *own, *self.allowed_hosts))

    def answers_to(self, name: str) -> bool:
        """A page can point a name of its own at this machine, and then read the answers. It cannot with a number."""
        return name in self.names or as_address(name) is not None
