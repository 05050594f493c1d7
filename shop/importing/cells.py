"""The cells that several product formats have in common."""

import datetime
import html
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from django.utils import timezone

from ranker.tables import Row, quoted
from shop.importing.drafts import MAX_STOCK, SOME, Values

MAX_TEXT = 255
MAX_ADDRESS = 2000
MAX_PRICE = 10**10

STATUSES = dict.fromkeys(["active", "published", "publish", "live", "enabled", "visible"], True) | dict.fromkeys(
    ["draft", "archived", "unlisted", "inactive", "unpublished", "disabled", "hidden", "private", "discontinued"], False
)
AVAILABILITIES = dict.fromkeys(
    ["instock", "available", "limitedavailability", "preorder", "backorder", "onbackorder", "buildtoorder"], True
) | dict.fromkeys(["outofstock", "soldout", "unavailable", "discontinued"], False)

# No pattern can match past the next "<", or fail after a long search, so the time taken is linear.
UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
PARAGRAPH = re.compile(r"</?(?:p|div|h[1-6]|ul|ol|table|blockquote)\b[^<>]*>", re.IGNORECASE)
LINE = re.compile(r"<(?:br|li|tr)\b[^<>]*>", re.IGNORECASE)
CELL = re.compile(r"</t[dh]>", re.IGNORECASE)
TAG = re.compile(r"</?[a-zA-Z!][^<>]*>")
MARKUP = re.compile(r"</[a-z]\w{0,12}>|<(?:br|p|li|img|meta)\b|&#?\w{2,8};", re.IGNORECASE)
NEXT_ADDRESS = re.compile(r"[,|\s](?=https?://)|, |\n")
BLANK_LINES = re.compile(r"\n{3,}")


Readers = Mapping[str, Callable[[Row, str], Any]]


def present(row: Row, readers: Readers) -> Values:
    """The value of each of these fields that the file has a column for."""
    return {field: read(row, field) for field, read in readers.items() if field in row.table.positions}


def sku(row: Row, field: str = "sku", *, required: bool = True) -> str:
    return row.key(field, required=required, max_length=MAX_TEXT)


def label(row: Row, field: str) -> str:
    return " ".join(row.text(field, max_length=MAX_TEXT).split())


def name(row: Row, field: str = "name") -> str:
    return " ".join(row.text(field, required=True, max_length=MAX_TEXT).split())


def leaf(path: str) -> str:
    """The last step of a category such as Clothing > Hoodies."""
    return " ".join(path.rpartition(">")[2].split())[:MAX_TEXT]


def description(row: Row, field: str) -> str:
    return plain_text(row.text(field))


def plain_text(text: str) -> str:
    """HTML without its markup, keeping paragraphs and lines. Other text, such as "fits <5 kg", stays as it is."""
    if not (("<" in text or "&" in text) and MARKUP.search(text)):
        return text
    text = UNSEEN.sub("", text)
    if PARAGRAPH.search(text) or LINE.search(text):
        text = CELL.sub(" ", LINE.sub("\n", PARAGRAPH.sub("\n\n", text.replace("\n", " "))))
    lines = html.unescape(TAG.sub("", text)).split("\n")
    return BLANK_LINES.sub("\n\n", "\n".join(" ".join(line.split()) for line in lines)).strip()


def amount(row: Row, field: str, *, required: bool = False) -> Decimal | None:
    value = row.price(field, required=required)
    if value is not None and value >= MAX_PRICE:
        row.reject(field, f"{value:,} is too large. The limit is {MAX_PRICE - 1:,}.")
    return value


def selling_price(
    row: Row, starts: datetime.date | None = None, ends: datetime.date | None = None, *, required: bool = True
) -> Decimal | None:
    """The sale price if it applies today, else the regular one. Feeds write 0 for "no sale"."""
    regular, sale = amount(row, "price", required=required), amount(row, "sale_price")
    if not sale or (regular is not None and sale >= regular):
        return regular
    if starts or ends:
        today = timezone.localdate()
        if not (starts or today) <= today <= (ends or today):
            return regular
    return sale


def stock(row: Row, field: str = "stock") -> int | None:
    """Blank is not counted. Oversold stock is exported as a negative number, and is none."""
    count = row.integer(field)
    if count is not None and count > MAX_STOCK:
        row.reject(field, f"{count:,} is too large. Leave the cell blank if you do not count stock.")
    return count and max(count, 0)


def availability(row: Row, field: str = "availability") -> Values:
    available = row.boolean(field, words=AVAILABILITIES)
    return {} if available is None else {"stock": SOME if available else 0}


def published(row: Row) -> Values:
    """Published only if neither column says otherwise."""
    answers = {row.boolean(field, words=STATUSES) for field in ("published", "status") if field in row.table} - {None}
    return {"published": all(answers)} if answers else {}


def image(row: Row, field: str = "image") -> str:
    """The first of the cell's addresses. It is stored for the shopper's browser, and never opened here."""
    if not (text := row.text(field)):
        return ""
    address = NEXT_ADDRESS.split(text, maxsplit=1)[0].strip(", |")
    if address.startswith("www."):
        address = f"https://{address}"
    is_web = address.lower().startswith(("http://", "https://"))
    if not address.isprintable() or (not is_web and (":" in address.partition("/")[0] or "\\" in address)):
        row.reject(field, f"{quoted(address)} is not a web address. Give one that starts with https:// or /.")
    elif address and not is_web and not address.startswith("/"):
        address = f"/{address}"
    address = address.replace(" ", "%20")
    if len(address) > MAX_ADDRESS:
        row.reject(field, f"The address is longer than {MAX_ADDRESS:,} characters.")
    return address


def variant_name(row: Row, *fields: str) -> str:
    return " / ".join(filter(None, (label(row, field) for field in fields)))[:MAX_TEXT]
