"""A banner's HTML. Its style is inline, so that it looks right in a shop that has no stylesheet for it."""

import re

from django.utils.html import format_html
from django.utils.safestring import SafeString

from ranker.models import Variant

# A path in the shop, or a web address. Browsers read "/\" as "//", another site, and skip blanks in a scheme.
SAFE_LINK = re.compile(r"(?:/(?![/\\])|https?://[^\s/\\])[^\s\\\x00-\x1f]*\Z", re.IGNORECASE)
COLOUR = re.compile(r"#[0-9a-fA-F]{6}\Z")
STYLE = "display:block;margin:0 0 1rem;padding:.9em 1em;border-radius:.5em;text-align:center;font-weight:600"


def parts(variant: Variant) -> dict[str, str] | None:
    """None for a variant without text. The link and colour are checked again, as a row need not come from admin."""
    if not variant.text:
        return None
    colour = variant.colour if COLOUR.match(variant.colour) else Variant().colour
    link = variant.link if SAFE_LINK.match(variant.link) else ""
    return {"text": variant.text, "link": link, "colour": colour, "ink": ink(colour)}


def render(variant: Variant) -> SafeString:
    if not (safe := parts(variant)):
        return SafeString("")
    style = f"{STYLE};overflow-wrap:anywhere;background:{safe['colour']};color:{safe['ink']}"
    if safe["link"]:
        return format_html('<a class="endcap-banner" href="{link}" style="{style}">{text}</a>', style=style, **safe)
    return format_html('<p class="endcap-banner" style="{style}">{text}</p>', style=style, **safe)


def ink(colour: str) -> str:
    """Black or white, whichever has the higher WCAG contrast with the colour."""
    channels = (channel / 255 for channel in bytes.fromhex(colour[1:]))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "#fff"
