"""Form fields that several pages share."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.admin import AdminSite
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.exceptions import ValidationError
from django.utils import timezone

from ranker.catalogue.labels import label_code
from ranker.merchandising import outlook, priors, words
from ranker.models import Item, Rule

SUBJECT = ("item", "category", "brand")
FIRST_YEAR, LAST_YEAR = 2000, 2200


class PlainNumber(forms.FloatField):
    """Refuses NaN and infinity, as any FloatField does, and shows 200 rather than 200.0."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value:.12g}" if isinstance(value, float) else value


class RateField(PlainNumber):
    """Typed in sales per 1,000 views, and held in sales per view."""

    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {
            "label": "Sales per 1,000 views",
            "help_text": "What you expect it to sell on the first page.",
        }
        super().__init__(validators=[priors.check_rate], **defaults | options)

    def to_python(self, value: Any) -> Any:
        typed = super().to_python(value)
        return None if typed is None else float(Decimal(repr(typed)) / 1000)

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(1000 * value if isinstance(value, float) else value)


class WorthField(PlainNumber):
    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {
            "label": "Worth this many views",
            "help_text": "How sure you are: 200 is a hunch, 2,000 is confident, 20,000 takes a lot to overrule.",
        }
        super().__init__(validators=[priors.check_worth], **defaults | options)


class MomentWidget(forms.MultiWidget):
    def __init__(self, name: str, last_day: bool) -> None:
        self.last_day = last_day
        day = forms.DateInput({"type": "date", "aria-label": f"{name}: day"}, "%Y-%m-%d")
        super().__init__([day, forms.TimeInput({"type": "time", "aria-label": f"{name}: time, optional"}, "%H:%M")])

    def decompress(self, value: datetime | None) -> list[Any]:
        if value is None:
            return [None, None]
        moment = words.local(value)
        if moment.time() == time():
            return [moment.date() - timedelta(self.last_day), None]
        return [moment.date(), moment.time()]


class MomentField(forms.MultiValueField):
    """A day and an optional time, in the shop's time zone. A `last_day` without a time includes all of that day."""

    def __init__(self, label: str, last_day: bool = False, **options: Any) -> None:
        self.last_day = last_day
        parts = [forms.DateField(required=False), forms.TimeField(required=False)]
        widget = MomentWidget(label, last_day)
        super().__init__(parts, label=label, widget=widget, required=False, require_all_fields=False, **options)

    def compress(self, data_list: Any) -> datetime | None:
        day, at = data_list or (None, None)
        if day is None:
            if at is not None:
                raise ValidationError("Give a day as well as a time.")
            return None
        if not FIRST_YEAR <= day.year <= LAST_YEAR:
            raise ValidationError(f"Give a year from {FIRST_YEAR} to {LAST_YEAR}.")
        zone = timezone.get_default_timezone()
        if at is None:
            return words.stored(datetime.combine(day + timedelta(self.last_day), time(), zone))
        moment = datetime.combine(day, at, zone)
        if moment.astimezone(UTC).astimezone(zone).time() != at:
            raise ValidationError(f"There is no {at:%H:%M} on that day, because the clocks go forward.")
        return words.stored(moment)


class LabelField(forms.CharField):
    """A category or brand that some product has, in any case and spacing."""

    def __init__(self, column: str, **options: Any) -> None:
        self.column = column
        self.kept = ""  # a saved value stays valid, even when its last product has gone
        widget = forms.TextInput({"list": f"wb-{column}", "autocomplete": "off"})
        super().__init__(required=False, max_length=1000, widget=widget, **options)

    @cached_property
    def names(self) -> list[str]:
        return outlook.current().labels(self.column)

    def clean(self, value: Any) -> str:
        typed = super().clean(value)
        if not typed or typed == self.kept:
            return typed
        if name := {label_code(name): name for name in self.names}.get(label_code(typed)):
            return name
        near = "".join(f" Did you mean “{name}”?" for name in get_close_matches(typed, self.names, 1))
        raise ValidationError(f"No product has this {self.column}.{near}")


class SubjectForm(forms.Form):
    """Asks for one product, category or brand."""

    item = forms.ModelChoiceField(Item.objects.defer("card"), label="Product", required=False)
    category = LabelField("category")
    brand = LabelField("brand")

    def __init__(self, site: AdminSite, *args: Any, ask_subject: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ask_subject = ask_subject
        fields: Any = self.fields
        for name in ("category", "brand"):
            fields[name].kept = self.initial.get(name, "")
        fields["item"].widget = ItemPicker(Rule._meta.get_field("item"), site, choices=fields["item"].choices)
        if not ask_subject:
            del fields["item"], fields["category"], fields["brand"]

    def subject(self) -> priors.Subject:
        item, category, brand = (self.cleaned_data[name] for name in SUBJECT)
        return priors.Subject(item and item.id, category, brand)

    def clean(self) -> None:
        if self.ask_subject and not self.errors.keys() & set(SUBJECT):
            self.subject().check()


class ItemPicker(AutocompleteSelect):
    def format_value(self, value: Any) -> list[str]:
        """The widget would look up whatever was sent, and fail on text."""
        return [each for each in super().format_value(value) if whole(each) is not None]


def whole(text: str | None) -> int | None:
    """An id or a page number from an address, if it is one."""
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None
