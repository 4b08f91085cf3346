"""Personal data in text: email addresses, and phone, card, bank and social security numbers.

Shops and libraries are searched by product numbers and ISBNs all day, so check digits decide.
"""

import re
from itertools import cycle

SUSPECT = r"@|\d[\d ().\-/]{6}|[a-z]{2}\d\d ?[a-z0-9]{4} ?\d"

_EMAIL = re.compile(r"[\w+\-]@[\w\-]+\.[^\W\d]|[\w+\-]@(gmail|hotmail|yahoo|outlook|aol|icloud)\b")
_NUMBER = re.compile(r"(?<![a-z\d])\+?\(?\d[\d ().\-/]*\d(?![a-z\d])")
_FORMATTED = re.compile(
    r"""(?<![a-z\d])(?<!\d[-.])(
        \d{3}-\d\d-\d{4}                                    # US social security
      | (1[ .-]?)?(\(\d{3}\)[ .-]?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}   # North American phone
      | \d{4}([ -]\d{4}){3}                                 # a card, even with a slip in it
    )(?![a-z\d]|[-.]\d)""",
    re.VERBOSE,
)
# North American, Indian and Chinese numbers, and those that start with a trunk or exit code.
_BARE_PHONE = re.compile(
    r"1?[2-9]\d\d[2-9]\d{6}|[6-9]\d{9}|1[3-9]\d{9}|0[1-9]\d{8,10}|00[1-9]\d{8,12}"
)
_IBAN = re.compile(r"\b[a-z]{2}\d\d(?: ?[a-z0-9]){11,30}")
_DATE = re.compile(r"\b\d\d?[./-]\d\d?[./-](19|20)\d\d\b|\b(19|20)\d\d([ /-](19|20)\d\d){2,}\b")


def is_personal(key: str) -> bool:
    key = _DATE.sub("date", key)
    return bool(
        _EMAIL.search(key)
        or _FORMATTED.search(key)
        or any(map(_is_iban, _IBAN.findall(key)))
        or any(map(_holds_personal_number, _NUMBER.findall(key)))
    )


def _holds_personal_number(number: str) -> bool:
    digits = re.sub(r"\D", "", number)
    if number.startswith("+"):
        return len(digits) >= 8
    if _is_product_code(digits):
        return False
    # A space may be inside one number, or between two.
    return any(map(_is_phone_or_card, {digits, *re.sub(r"[^\d ]", "", number).split()}))


def _is_phone_or_card(digits: str) -> bool:
    if _is_product_code(digits):
        return False
    is_card = 13 <= len(digits) <= 19 and digits[0] in "23456" and _passes_luhn(digits)
    return is_card or bool(_BARE_PHONE.fullmatch(digits))


def _is_product_code(digits: str) -> bool:
    """Whether this is a valid ISBN-10, or a valid UPC, EAN, ISBN-13 or GTIN-14."""
    backwards = [int(digit) for digit in reversed(digits)]
    if len(digits) == 10:
        return sum(place * digit for place, digit in enumerate(backwards, 1)) % 11 == 0
    weighted = sum(digit * weight for digit, weight in zip(backwards, cycle((1, 3))))
    is_gtin = len(digits) in (12, 13) or (len(digits) == 14 and digits[0] != "3")
    return is_gtin and weighted % 10 == 0


def _passes_luhn(digits: str) -> bool:
    products = (int(digit) * weight for digit, weight in zip(reversed(digits), cycle((1, 2))))
    return sum(product // 10 + product % 10 for product in products) % 10 == 0


def _is_iban(candidate: str) -> bool:
    """The candidate may run on into the words that follow, so each word's end is tried."""
    code = ""
    for word in candidate.split():
        code += word
        if len(code) >= 15 and sum(map(str.isdigit, code)) >= 10:
            number = "".join(str(int(char, 36)) for char in code[4:] + code[:4])
            if int(number) % 97 == 1:
                return True
    return False
