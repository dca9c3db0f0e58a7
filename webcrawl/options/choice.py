"""Choosing a crawl's order, and loading the classes and functions that a user names."""

import contextlib
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from webcrawl.core.errors import UserError
from webcrawl.options.arguments import Options
from webcrawl.options.tuning import Tuning
from webcrawl.orders import ORDERS, Order, Random


def order_name(options: Options, tuning: Tuning, *, was_chosen: bool) -> str:
    """Return the name of the crawl's order. A topic implies `topic`, unless one `was_chosen`."""
    if options.order == "topic" and not options.is_focused:
        raise UserError('order=topic needs a topic="some words", or examples=URLS.')
    usual = "topic" if options.is_focused and not was_chosen else options.order
    return tuning.order or usual


def order_named(name: str, tuning: Tuning) -> Order:
    if name not in ORDERS:
        return cast(Order, load_plugin(name, "WEBCRAWL_ORDER", _instance_of))
    return Random(tuning.random_seed) if name == "random" else ORDERS[name]()


def _instance_of(kind: Any) -> Order:
    if not (isinstance(kind, type) and issubclass(kind, Order)):
        raise UserError("it is no subclass of webcrawl.orders.Order")
    return kind()


def load_plugin(path: str, setting: str, then: Callable[[Any], Any] = lambda found: found) -> Any:
    """Import the object at `path`, and return what `then` makes of it.

    The working directory is searched too, and last, since `webcrawl crawl` has no project.
    """
    with contextlib.suppress(OSError):
        sys.path += {str(Path.cwd())} - set(sys.path)
    try:
        return then(pkgutil.resolve_name(path))
    except Exception as error:
        cause = error if isinstance(error, UserError) else repr(error)
        raise UserError(f"{setting}={path} cannot be used: {cause}.") from None
