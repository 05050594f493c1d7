"""What the API takes and gives. Plain pydantic models: ninja's own `Schema` wraps every value, which is far slower."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation

from ranker.conf import MAX_PAGE_SIZE, MAX_WITHIN
from ranker.tracking.beacon import MAX_EVENTS
from ranker.tracking.sales import MAX_UNITS
from ranker.tracking.visit import VISITOR_ID

OWN_COOKIE = "cookie"
MAX_ROWS = 1_000  # products or order lines in one call
PLAIN = r"^[^\x00-\x1f\x7f]*$"


def _trimmed(value: object) -> object:
    """Shops number their orders and products, so a whole number serves as text."""
    return str(value) if type(value) is int else value.strip() if isinstance(value, str) else value


def _text(shortest: int, longest: int) -> object:
    return Field(min_length=shortest, max_length=longest, pattern=PLAIN)


Reference = Annotated[str, _text(1, 90), BeforeValidator(_trimmed, json_schema_input_type=str | int)]
Name = Annotated[str, _text(1, 255), BeforeValidator(_trimmed, json_schema_input_type=str | int)]
Label = Annotated[str, _text(0, 255), BeforeValidator(_trimmed)]
Money = Annotated[Decimal, Field(ge=0, le=999_999_999)]
VisitorId = Annotated[str, Field(pattern=f"^{VISITOR_ID.pattern}$", description="32 random hexadecimal digits.")]
Visitor = Annotated[
    str,
    Field(
        pattern=f"^({VISITOR_ID.pattern}|{OWN_COOKIE})?$",
        description="The visitor's id, 32 random hexadecimal digits; or `cookie`, for Endcap's own cookie on the same "
        "site. Leave it out for someone who has not consented.",
    ),
]
Memo = Annotated[str | None, Field(description="Keep it with the visitor's id, so that they keep their variants.")]
Exposure = Annotated[str | None, Field(description="Report it once seen. Null when the visitor is not being counted.")]


class Strict(BaseModel):
    """A misspelt field is an error, where it would otherwise be a silently lost price or visitor."""

    model_config = ConfigDict(extra="forbid")


class Error(BaseModel):
    error: str


class VisitorQuery(BaseModel):
    visitor: Visitor = ""
    memo: str = Field("", max_length=4_000, description="The `memo` of the last answer for this visitor.")


class ListingQuery(VisitorQuery):
    cursor: str = Field("", max_length=4_000, description="A `next_cursor` or `cursor`. Repeat the other parameters.")
    category: str = Field("", max_length=1_000)
    size: int | None = Field(None, ge=1, le=MAX_PAGE_SIZE, description="By default, the shop's page size.")
    product: tuple[Name, ...] = Field((), max_length=MAX_WITHIN, description="Rank only these ids.")
    sku: tuple[Name, ...] = Field((), max_length=MAX_WITHIN, description="Rank only these SKUs.")


class Tile(BaseModel):
    id: str = Field(description="The product's primary key.")
    sku: str
    name: str
    price: float | None
    category: str
    brand: str
    image: str
    url: str


class RankedPage(BaseModel):
    products: list[Tile] = Field(description="Best first.")
    token: str | None = Field(description="For this page's events. Null when the visitor may not be tracked.")
    exposure: str | None = Field(description="Report it once the list is seen, if an experiment chose the order.")
    cursor: str | None = Field(description="Gives this same first page again.")
    next_cursor: str | None = Field(description="Null on the last page.")
    first_slot: int = Field(description="How many products the earlier pages held.")
    restarted: bool = Field(description="The cursor had expired, so this is a new first page.")
    memo: Memo


class VariantQuery(VisitorQuery):
    key: str = Field(min_length=1, max_length=100, description="The experiment's key.")


class ChosenVariant(BaseModel):
    name: str = Field(description="Outside a running experiment, the winner or the first. Empty for an unknown key.")
    exposure: Exposure
    memo: Memo


class BannerParts(BaseModel):
    text: str
    link: str = Field(description="A path, a web address, or empty.")
    colour: str = Field(description="Of the background, as `#rrggbb`.")
    ink: str = Field(description="Of the text: black or white.")


class ChosenBanner(BaseModel):
    html: str = Field(description="Ready to insert, with the mark that the script reports on.")
    banner: BannerParts | None = Field(description="For drawing it yourself. Null when there is nothing to show.")
    exposure: Exposure
    memo: Memo


Places = Annotated[list[Annotated[int, Field(ge=0, lt=MAX_PAGE_SIZE)]], Field(default_factory=list)]
Seconds = Annotated[float | None, Field(ge=0, description="Active time on the page, before the first click.")]


class PageEvent(BaseModel):
    """The places on a page, from 0, that have been seen and clicked so far."""

    token: str
    seen: Places
    clicked: Places
    seconds: Seconds = None


class ExposureEvent(BaseModel):
    exposure: str
    seconds: Seconds = None


class GoalEvent(BaseModel):
    goal: str = Field(description="What the visitor has just done, such as `sign-up`.")


class Events(Strict):
    visitor: Visitor = ""
    # Each is checked as it is stored, so that one bad event does not refuse the others.
    events: list[SkipValidation[PageEvent | ExposureEvent | GoalEvent]] = Field(max_length=MAX_EVENTS)


class Outcome(BaseModel):
    status: Literal["stored", "refused"]
    reason: str | None = Field(default=None, description="A code, such as `expired` or `bad_token`.")
    error: str | None = None


class Outcomes(BaseModel):
    results: list[Outcome] = Field(description="One for each event, in order.")


class Goal(Strict):
    visitor: VisitorId
    name: Name


class GoalOutcome(BaseModel):
    stored: bool = Field(description="False when no experiment has that goal.")


class OrderLine(Strict):
    """Names its product by `sku` or by `product`."""

    model_config = ConfigDict(json_schema_extra={"anyOf": [{"required": ["sku"]}, {"required": ["product"]}]})

    line_id: Reference = Field(description="Unique within the order.")
    sku: Name | None = None
    product: Name | None = Field(None, description="The primary key of a product or a variant.")
    units: int = Field(1, ge=1, le=MAX_UNITS)
    revenue: Money = Field(description="For the whole line.")


class Order(Strict):
    order_id: Reference
    visitor: VisitorId | None = None
    placed_at: AwareDatetime | None = Field(None, description="For an order that is sent late. By default, now.")
    lines: list[OrderLine] = Field(min_length=1, max_length=MAX_ROWS)


class RefundLine(Strict):
    line_id: Reference
    amount: Money | None = Field(None, description="By default, all of the line.")


class Refund(Strict):
    order_id: Reference
    refund_id: Reference = Field(description="Unique within the order.")
    lines: list[RefundLine] | None = Field(
        None, min_length=1, max_length=MAX_ROWS, description="Leave it out to take back the whole order."
    )


class Recorded(BaseModel):
    lines: int


class ProductChange(Strict):
    """A field that is left out or null stays as it is."""

    sku: Name
    name: Name | None = None
    price: Money | None = None
    cost: Money | None = None
    category: Label | None = None
    brand: Label | None = None
    image: str | None = Field(None, max_length=2_000, pattern=r"^((https?://|/)[^\x00-\x20\x7f]+)?$")
    on_sale: bool | None = None


class ProductChanges(Strict):
    products: list[ProductChange] = Field(min_length=1, max_length=MAX_ROWS)


class Saved(BaseModel):
    ids: list[str] = Field(description="The products' primary keys, in order.")


class Resync(Strict):
    products: list[Name] | None = Field(None, max_length=MAX_ROWS, description="Primary keys. By default, all.")


class Resynced(BaseModel):
    changed: int


class Erased(BaseModel):
    erased: str
