"""What a crawl wants of a page. Apart from the spider, so that `bounded` need not load Scrapy."""

from trodden.crawl.item import Item
from trodden.crawl.live.links import followable
from trodden.crawl.markup import read_items
from trodden.crawl.markup.page import Page


def read_page(html: str, url: str, robots_headers: list[str]) -> tuple[list[Item], str, list[str]]:
    """Its items, its title and the links to follow."""
    page = Page(html, url)
    return read_items(page), page.title, followable(page, robots_headers)
