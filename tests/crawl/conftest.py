import socket

import pytest

import trodden
from tests.crawl.sites import Site, records


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """A stub resolver: it knows only the names put in here, and all must lead to loopback."""
    known, resolve = {"localhost": "127.0.0.1"}, socket.getaddrinfo

    def stub(host, *arguments, **options):
        address = known.get(host, host)
        address = address() if callable(address) else address
        if not address.startswith("127.") or not address.replace(".", "").isdigit():
            raise socket.gaierror(socket.EAI_NONAME, "The stub resolver does not know it.")
        return resolve(address, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", stub)
    return known


@pytest.fixture
def serve():
    sites = []

    def serve(pages, address="127.0.0.1"):
        try:
            sites.append(Site(pages, address))
        except OSError:
            pytest.skip(f"This system has no loopback address {address}.")
        return sites[-1]

    yield serve
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def output(tmp_path):
    return tmp_path / "crawl.jsonl"


@pytest.fixture
def crawl(output):
    """Crawl with no delay, and return the summary and the records."""

    def crawl(*seeds, **options):
        urls = [getattr(seed, "url", seed) for seed in seeds]
        summary = trodden.crawl.run(urls, output, **{"target": "Recipe", "delay": 0} | options)
        return summary, records(output)

    return crawl
