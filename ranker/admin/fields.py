"""Form fields that several pages share."""

from decimal import Decimal
from typing import Any

from django import forms

from ranker.merchandising import priors


class PlainNumber(forms.FloatField):
    """Refuses NaN and infinity, as any FloatField does, and shows 200 rather than 200.0."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value:.12g}" if isinstance(value, float) else value


class RateField(PlainNumber):
    """Typed in sales per 1,000 views, and held in sales per view."""

    def __init__(self, **options: Any) -> None:
        defaults = {"label": "Sales per 1,000 views", "help_text": "What you expect it to sell on the first page."}
        super().__init__(validators=[priors.check_rate], **defaults | options)
        self.widget.attrs["data-prior"] = "rate"

    def to_python(self, value: Any) -> float | None:
        typed = super().to_python(value)
        return None if typed is None else float(Decimal(repr(typed)) / 1000)

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(1000 * value if isinstance(value, float) else value)


class WorthField(PlainNumber):
    def __init__(self, **options: Any) -> None:
        defaults = {
            "label": "Worth this many views",
            "help_text": "How sure you are: 200 is a hunch, 2,000 is confident, 20,000 takes a lot to overrule.",
        }
        super().__init__(validators=[priors.check_worth], **defaults | options)
        self.widget.attrs["data-prior"] = "worth"
