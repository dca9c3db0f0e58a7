"""scrapy crawl books -a shop=URL -s JOBDIR=jobs/books"""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import JsonRequest, Response, TextResponse
from twisted.python.failure import Failure


class BooksSpider(Spider):
    """Reads a shop's list of books, and asks its API for the stock of each."""

    name = "books"
    shop: str

    async def start(self) -> AsyncIterator[Request]:
        yield Request(self.shop)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Request]:
        yield from response.follow_all(css="a.next")
        for link in response.css("a.book"):
            yield response.follow(
                link, self.parse_book, errback=self.missing, meta={"list": response.url}, priority=1
            )

    def parse_book(self, response: Response) -> Iterator[Request]:
        book = {"title": response.css("h1::text").get(), "list": response.meta["list"]}
        yield JsonRequest(
            response.urljoin("/api/stock"),
            data={"title": book["title"]},
            callback=self.parse_stock,
            cb_kwargs={"book": book},
            priority=2,
        )

    def parse_stock(self, response: TextResponse, book: dict[str, Any]) -> Iterator[dict[str, Any]]:
        yield book | {"stock": response.json()["stock"]}

    def missing(self, failure: Failure) -> Iterator[dict[str, Any]]:
        yield {"missing": failure.request.url}
