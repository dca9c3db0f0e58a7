"""Fitting the number of connections to the limit on open files.

Otherwise a host would be blamed for a connection that failed on our side.
"""

import contextlib
import resource
from typing import NamedTuple

_SPARE = 96  # These are kept for the job's files, Redis, the reader processes and DNS.
_LEAST_IDLE = 256  # A polite crawl has more hosts than requests under way.


class Allowance(NamedTuple):
    active: int
    idle: int


def allowance_for(requests: int) -> Allowance:
    """Raise the limit as far as is needed and allowed, and return how many connections fit."""
    wanted = Allowance(requests, max(requests, _LEAST_IDLE))
    needed, (soft, hard) = sum(wanted) + _SPARE, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < needed:
        with contextlib.suppress(ValueError, OSError):
            raised = needed if hard < 0 else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
    if not 0 <= soft < needed:
        return wanted
    half = max((soft - _SPARE) // 2, 1)
    return Allowance(min(requests, half), half)
