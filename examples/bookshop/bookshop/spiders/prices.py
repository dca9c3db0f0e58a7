"""scrapy crawl prices -a seeds=URL -s JOBDIR=jobs/prices"""

from scrapy.http import HtmlResponse

from webcrawl.spiders.site import SiteSpider


class PricesSpider(SiteSpider):
    name = "prices"

    def extract(self, response: HtmlResponse) -> dict[str, str] | None:
        price = response.css(".price::text").get()
        return {"price": price} if price else None
