"""What advertisers and vulnerability scanners type into search boxes."""

import re

_PROBES = [
    r"""['")] ?(?:or|and) ?['"(]?\w*['"]? ?(?:=|like ')""",
    r"\b(?:or|and) \d+[-+*\d]* ?= ?\d",
    r"\bunion(?: all)? select (?:null|\d|\*|\w+,)",
    r"(?:\b(?:and|or|xor|select)[ (]|[;'(,|] ?)(?:pg_)?sleep ?\(\d",
    r"waitfor delay '|dbms_pipe\.receive_message\(|extractvalue\(\d|; ?drop table|/\*\*/",
    r"""['"] ?\)* ?;? ?(?:--|#)(?: -| \w{4})?$|['"] ?\)* order by \d|^\d['"]+$|^@@\w{5}$""",
    r"""</?script|<(?:img|svg|iframe|body)[ /][^>]*(?:on[a-z]+|src) ?=|javascript:\w+\(|['"]><""",
    r"""['"] ?on(?:error|load|focus|mouseover) ?=""",
    r"\.\.[/\\]\.\.[/\\]|[./]/etc/passwd|win\.ini$|%00|%2e%2e|%25\d|%0d%0a",
    r"\$\{(?:jndi:|@|\d)|\{\{ ?\d+ ?\* ?'?\d|<\?php.*(?:md5|system|eval)\(|print\(md5\(",
    r"[;|&`(] ?(?:nslookup|wget|curl|ping -[cn]) \S+\.\S|bxss\.me|\.oastify\.com|burpcollaborator",
]
_PROBE = re.compile("|".join(_PROBES))

_LINK = r"https?://|\bwww\.[\w\-]+\.\w|\bt\.me/|\bwa\.me/|\bbit\.ly/"
_DOMAIN = (
    r"[a-z\d][.。](?:com|net|org|xyz|top|vip|cc|cn|ru|io|info|biz|club|site|online|shop|example)\b"
)
_HANDLE = r"(?:telegram|whatsapp|wechat|tg|qq|微信|电报|飞机|텔레|카톡)[ :]*(?:@\w|\d{6})"
_BAIT = re.compile(
    r"[【〖『★☆✅▶➡⭐]|\b(?:viagra|cialis|casino|pills|slots?|betting|escorts?|followers|backlinks"
    r"|payday|replica|visit)\b|博彩|彩票|代开|办证|카지노"
)
_LEAST_ADVERT_WORDS = 3  # Fewer, as in `www.maps.example login`, is someone looking for a site.

SUSPECT = "|".join([*_PROBES, _LINK, _DOMAIN, _HANDLE])


def is_spam(key: str) -> bool:
    if _PROBE.search(key) or re.search(_HANDLE, key):
        return True
    if re.search(_LINK, key) and len(key.split()) >= _LEAST_ADVERT_WORDS:
        return True
    is_more_than_a_name = " " in key or not key.isascii()
    return bool(is_more_than_a_name and _BAIT.search(key) and re.search(f"{_LINK}|{_DOMAIN}", key))
