"""A polite web crawler that never loses a page. docs/python.md lists the public names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["Error", "Job", "Page", "crawl", "open", "read"]

if TYPE_CHECKING:
    from webcrawl.api.crawling import crawl
    from webcrawl.api.jobs import Job, open  # noqa: A004
    from webcrawl.api.pages import Page, read
    from webcrawl.core.errors import UserError as Error
else:
    _HOMES = {"crawl": "crawling", "Job": "jobs", "open": "jobs", "Page": "pages", "read": "pages"}

    def __getattr__(name: str) -> Any:
        """Import a public name when it is first used, so that `import webcrawl` is quick."""
        if name == "Error":
            return import_module("webcrawl.core.errors").UserError
        if name not in _HOMES:
            raise AttributeError(f"module 'webcrawl' has no attribute {name!r}")
        return getattr(import_module(f"webcrawl.api.{_HOMES[name]}"), name)
