"""Which order a crawl has."""

import contextlib
import pkgutil
import sys
from pathlib import Path

from webcrawl.errors import UserError
from webcrawl.options.arguments import Options
from webcrawl.options.tuning import Tuning
from webcrawl.orders import ORDERS, Order, Random


def order_name(options: Options, tuning: Tuning, *, was_chosen: bool) -> str:
    """A topic implies its order, unless another `was_chosen`."""
    if options.order == "topic" and not options.is_focused:
        raise UserError('order=topic needs a topic="some words", or examples=URLS.')
    usual = "topic" if options.is_focused and not was_chosen else options.order
    return tuning.order or usual


def order_named(name: str, tuning: Tuning) -> Order:
    if name not in ORDERS:
        return _users_order(name)
    return Random(tuning.random_seed) if name == "random" else ORDERS[name]()


def _users_order(path: str) -> Order:
    """The working directory is searched last, since `webcrawl crawl` has no project."""
    with contextlib.suppress(OSError):
        sys.path += {str(Path.cwd())} - set(sys.path)
    try:
        kind = pkgutil.resolve_name(path)
        if isinstance(kind, type) and issubclass(kind, Order):
            return kind()
        cause = "it is no subclass of webcrawl.orders.Order"
    except Exception as error:
        cause = repr(error)
    raise UserError(f"WEBCRAWL_ORDER={path} cannot be used: {cause}.")
