"""Numbers and prices in any country's spelling. Each reader raises ValueError with a message for the user."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from price_parser.parser import extract_currency_symbol

from ranker.tables.problems import quoted

LARGEST = 10**15
LONGEST = 80
CENT = Decimal("0.01")

USUAL = re.compile(r"\d{1,14}(?:\.\d\d?|\.\d{4,20})?")  # needs no further thought
PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,3})?")
# Groups of three, or of two before the last as in India.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '’])(?:\d{2,3}(?P=group))*\d{3}(?:(?!(?P=group))[.,]\d+)?")
EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
# The dot in "$.99" belongs to the amount, and the one in "Rs.99" to the currency.
WITH_CURRENCY = re.compile(
    r"(?P<before>[^\d+-]*?) *(?P<amount>[+-]?(?:(?<!\w)[.,])?\d(?:[\d., '’]*\d)?)(?:[.,]-+)? *(?P<after>\D*)"
)


@dataclass
class Habits:
    """How a column writes its numbers, which may tell what "1,250" or "5.000" means in it."""

    separator: str
    thousands: set[str] = field(default_factory=set)  # marks seen for certain in that role
    decimals: set[str] = field(default_factory=set)
    uneven: set[str] = field(default_factory=set)  # doubtful marks that are not followed by 000
    bare: bool = False  # some numbers have no mark, so the column is not padded to three decimals

    @classmethod
    def of(cls, texts: Iterable[str], separator: str) -> "Habits":
        habits = cls(separator)
        for text in {split_currency(text)[0] for text in texts if len(text) < LONGEST}:
            if mark := doubtful_mark(text):
                habits.uneven.update("" if text.endswith("000") else mark)
            elif (grouped := GROUPED.fullmatch(text)) or PLAIN.fullmatch(text):
                thousands = grouped["group"] if grouped else ""
                habits.thousands.update(thousands)
                habits.decimals.update(mark for mark in ".," if mark in text and mark != thousands)
                habits.bare |= text.isdecimal()
        return habits


# Asked only when a mark is in doubt. It gives None for a workbook's own number, whose dot is always decimal.
Column = Callable[[], Habits | None]


def number_of(text: str, column: Column) -> float:
    if USUAL.fullmatch(text):
        return float(text)
    if (mark := doubtful_mark(text)) and (habits := column()):
        decimals = habits.decimals
        if not decimals and not habits.thousands and habits.separator == ",":
            # Where decimals take a comma, cells are seldom separated by one. But 1.000 beside 200 looks German.
            decimals = set() if text.endswith(".000") and habits.bare else {"."}
        if mark not in decimals and (mark in habits.thousands or decimals):
            return float(text.replace(mark, ""))
        if decimals != {mark} or mark in habits.thousands:
            raise _ambiguous(text, mark)
    return float(_decimal(text))


def integer_of(text: str, column: Column) -> int:
    if text.isdecimal() and len(text) < 15:
        return int(text)
    if (mark := doubtful_mark(text)) and (habits := column()) and mark not in habits.decimals:
        # 1,250 is whole only as thousands, but 5.000 is whole either way.
        if not (habits.bare or mark in habits.thousands | habits.uneven or mark == habits.separator):
            raise _ambiguous(text, mark)
        return int(text.replace(mark, ""))
    number = _decimal(text)
    if number != int(number):
        raise ValueError(f"{quoted(text)} is not a whole number.")
    return int(number)


def price_of(text: str, column: Column) -> Decimal:
    """Stricter than a number: 1,250 beside 12.50 may be a slip of the hand, and a wrong price costs money."""
    if USUAL.fullmatch(text):
        return Decimal(text).quantize(CENT, ROUND_HALF_UP)
    if (mark := doubtful_mark(text)) and (habits := column()):
        if mark not in habits.thousands or mark in habits.decimals:
            raise _ambiguous(text, mark)
        text = text.replace(mark, "")
    price = _decimal(text)
    if price < 0:
        raise ValueError(f"{quoted(text)} is negative.")
    return abs(price).quantize(CENT, ROUND_HALF_UP)


def doubtful_mark(text: str) -> str:
    """The mark in "1,250" or "1.250", which may be for decimals or for thousands; else nothing."""
    match = EITHER.fullmatch(text)
    return match[1] if match else ""


def split_currency(text: str) -> tuple[str, str]:
    """The amount and its currency. Any other words beside the amount are left in it, to be refused."""
    if text.strip("0123456789.,") and len(text) < LONGEST and (match := WITH_CURRENCY.fullmatch(text)):
        signs = [sign for sign in (match["before"], match["after"]) if sign]
        if all(map(is_currency, signs)):
            return match["amount"], signs[-1].upper() if signs else ""
    return text, ""


@lru_cache(maxsize=256)
def is_currency(sign: str) -> bool:
    return any(
        (extract_currency_symbol(spelling, None) or "").strip(". \u200f") == spelling.strip(". ") != ""
        for spelling in (sign, sign.upper())
    )


def _decimal(text: str) -> Decimal:
    """A doubtful mark is read as the decimal one."""
    if len(text) < LONGEST and PLAIN.fullmatch(text):
        number = Decimal(text.replace(",", "."))
    elif len(text) < LONGEST and (grouped := GROUPED.fullmatch(text)):
        number = Decimal(text.replace(grouped["group"], "").replace(",", "."))
    else:
        raise ValueError(f"{quoted(text)} is not a number.")
    if abs(number) >= LARGEST:
        raise ValueError(f"{quoted(text)} is too large.")
    return number


def _ambiguous(text: str, mark: str) -> ValueError:
    large = text.replace(mark, "")
    small = (text.rstrip("0").rstrip(mark) if text.endswith("0") else text + "0").replace(",", ".")
    return ValueError(
        f'{quoted(text)} is ambiguous: "{mark}" may mark thousands or decimals. Write {large} or {small}.'
    )
