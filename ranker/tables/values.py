"""Text, yes or no, and dates. Each reader raises ValueError with a message for the person who made the file."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from functools import lru_cache

from dateutil import parser as date_parser

from ranker.tables.problems import quoted
from ranker.tables.sheets import Cell

YES = {"1", "1.0", "true", "t", "yes", "y", "x", "on", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero"}
NO = {"0", "0.0", "false", "f", "no", "n", "off", "falsch", "nein", "faux", "non", "falso"}
BLANKS = {"", "-", "–", "—", "n/a", "na", "null", "none", r"\n"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Month first and day first. The defaults differ so that a date without its year, month or day is noticed.
DATE_READINGS = ((False, date_parser.parse("2000-01-01")), (True, date_parser.parse("2004-03-02")))

INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u2060\ufeff]")


def text_of(cell: Cell) -> str:
    if not isinstance(cell, str):
        return repr(cell).removesuffix(".0")
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", INVISIBLE.sub("", cell)).replace("\r\n", "\n").replace("\xa0", " ")
    text = cell.strip()
    if text[:1] not in "'=":
        return text
    if text.startswith("'") and text.lstrip("'").startswith(FORMULA_STARTS):
        return text[1:]  # An export's guard against formulas.
    if text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        return text[2:-1]  # How other programs keep leading zeros from Excel.
    return text


def digits_of(text: str) -> str:
    """The text with one kind of space and of minus sign."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip("\u200e\u200f")


def boolean_of(text: str, words: Mapping[str, bool]) -> bool:
    word = text.casefold()
    if word in YES or word in NO:
        return word in YES
    answer = words.get("".join(filter(str.isalpha, word[:80])))
    if answer is None:
        raise ValueError(f"{quoted(text)} is neither yes nor no. Write yes or no, true or false, or 1 or 0.")
    return answer


@lru_cache(maxsize=4096)
def date_of(text: str) -> date:
    """A date in any spelling that has only one reading."""
    year_first = bool(re.match(r"\d{4}", text))
    try:
        readings = {
            date_parser.parse(text[:80], default=default, dayfirst=day_first and not year_first, ignoretz=True).date()
            for day_first, default in DATE_READINGS
        }
    except (ValueError, ArithmeticError):
        raise ValueError(f"{quoted(text)} is not a date. Write it as year-month-day, such as 2025-03-31.") from None
    if len(readings) > 1:
        raise ValueError(f"{quoted(text)} could be more than one day. Write it as year-month-day, such as 2025-03-31.")
    return readings.pop()
