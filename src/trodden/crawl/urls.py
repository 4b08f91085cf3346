"""The parts of an absolute HTTP URL, without the cost of `urlsplit`."""


def host_of(url: str) -> str:
    """
    >>> host_of("https://example.com:8443/a/b")
    'example.com:8443'
    """
    return url.split("/", 3)[2]


def scheme_of(url: str) -> str:
    return url.partition(":")[0]
