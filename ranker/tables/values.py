"""What one cell says. Each function raises ValueError with a message for the person who made the file."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from functools import lru_cache

from dateutil import parser as date_parser
from price_parser.parser import extract_currency_symbol

from ranker.tables.problems import quoted
from ranker.tables.sheets import Cell

YES = {"1", "1.0", "true", "t", "yes", "y", "x", "on", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero"}
NO = {"0", "0.0", "false", "f", "no", "n", "off", "falsch", "nein", "faux", "non", "falso"}
BLANKS = {"", "-", "–", "—", "n/a", "na", "null", "none", r"\n"}
LARGEST = 10**15
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u2060\ufeff]")
PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,3})?")
# Groups of three, or of two before the last as in India.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '’])(?:\d{2,3}(?P=group))*\d{3}(?:(?!(?P=group))[.,]\d+)?")
EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
WITH_CURRENCY = re.compile(r"(?P<before>[^\d+-]*?)\s*(?P<amount>[+-]?\d(?:[\d., '’]*\d)?)(?:[.,]-+)?\s*(?P<after>\D*)")


def text_of(cell: Cell) -> str:
    if not isinstance(cell, str):
        return repr(cell).removesuffix(".0")
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", INVISIBLE.sub("", cell)).replace("\r\n", "\n").replace("\xa0", " ")
    text = cell.strip()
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


def split_currency(text: str) -> tuple[str, str]:
    """The amount and its currency. Any other words beside the amount are left in it, to be refused."""
    if match := WITH_CURRENCY.fullmatch(text[:80]):
        signs = [sign for sign in (match["before"], match["after"]) if sign]
        if signs and all(map(_is_currency, signs)):
            return match["amount"], signs[-1].upper()
    return text, ""


@lru_cache(maxsize=256)
def _is_currency(sign: str) -> bool:
    return any(
        (extract_currency_symbol(spelling, None) or "").strip(". \u200f") == spelling.strip(". ") != ""
        for spelling in (sign, sign.upper())
    )


def doubtful_mark(text: str) -> str:
    """The mark in "1,250" or "1.250", which may be for decimals or for thousands; else nothing."""
    match = EITHER.fullmatch(text)
    return match[1] if match else ""


def marks_of(text: str) -> tuple[str, str]:
    """The thousands mark and the decimal mark of a number that can be read in only one way."""
    if doubtful_mark(text):
        return "", ""
    grouped = GROUPED.fullmatch(text)
    if not grouped and not PLAIN.fullmatch(text):
        return "", ""
    thousands = grouped["group"] if grouped else ""
    return thousands, next((mark for mark in ".," if mark in text and mark != thousands), "")


def decimal_of(text: str) -> Decimal:
    """A number in any common spelling. A doubtful mark is read as the decimal one."""
    if len(text) < 80:
        if PLAIN.fullmatch(text):
            number = Decimal(text.replace(",", "."))
        elif grouped := GROUPED.fullmatch(text):
            number = Decimal(text.replace(grouped["group"], "").replace(",", "."))
        else:
            raise ValueError(f"{quoted(text)} is not a number.")
        if abs(number) < LARGEST:
            return number
    raise ValueError(f"{quoted(text)} is too long for a number.")


def boolean_of(text: str) -> bool:
    word = text.casefold()
    if word not in YES and word not in NO:
        raise ValueError(f"{quoted(text)} is neither yes nor no. Write yes or no, true or false, or 1 or 0.")
    return word in YES


@lru_cache(maxsize=4096)
def date_of(text: str) -> date:
    """A date in any spelling that has only one reading."""
    year_first = bool(re.match(r"\d{4}", text))
    try:
        # The defaults differ so that a date without its year, month or day is noticed.
        readings = {
            date_parser.parse(text[:80], default, dayfirst=day_first and not year_first, ignoretz=True).date()
            for day_first, default in (
                (False, date_parser.parse("2000-01-01")),
                (True, date_parser.parse("2004-03-02")),
            )
        }
    except (ValueError, OverflowError):
        raise ValueError(f"{quoted(text)} is not a date. Write it as year-month-day, such as 2025-03-31.") from None
    if len(readings) > 1:
        raise ValueError(f"{quoted(text)} could be more than one day. Write it as year-month-day, such as 2025-03-31.")
    return readings.pop()
