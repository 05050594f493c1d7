"""The kinds of thing that the demo sells, and the looks that they come in."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Colour(NamedTuple):
    main: str
    dark: str
    light: str
    backdrop: str


COLOURS = {
    "terracotta": Colour("#cd6a45", "#9c482b", "#f3c5a8", "#f6e4d6"),
    "sage": Colour("#8aa584", "#5c7a5b", "#d5e2cb", "#e9eee0"),
    "navy": Colour("#31507c", "#1e3354", "#a9c0df", "#dfe7f1"),
    "mustard": Colour("#e2a93b", "#b17b1c", "#f9e3a9", "#f8efd6"),
    "rose": Colour("#dc9292", "#b3666b", "#f8dad6", "#f8e9e5"),
    "teal": Colour("#2f8584", "#1c5c5e", "#a9d8d1", "#dcedea"),
    "plum": Colour("#7d4f75", "#573253", "#d9b9d2", "#eee3ec"),
    "charcoal": Colour("#4b5057", "#2e3238", "#bfc3c7", "#e9e7e2"),
    "sky": Colour("#7fb2d6", "#4f83ab", "#d9ebf7", "#e8f0f4"),
    "forest": Colour("#37674b", "#224632", "#b0cfae", "#e3eadc"),
}
PATTERNS = ("plain", "striped", "dotted", "checked")


@dataclass(frozen=True)
class Kind:
    name: str
    category: str
    price: int
    blurb: str
    # SVG shapes on a 200 by 200 canvas, standing on y = 165. Their classes are styled in shop/demo_picture.svg.
    drawing: str
    sizes: list[str] = field(default_factory=list)


@cache
def kinds() -> dict[str, Kind]:
    table = tomllib.loads(files("shop.demo").joinpath("kinds.toml").read_text(encoding="utf-8"))
    return {slug: Kind(**row) for slug, row in table.items()}
