"""The forms of the experiments' admin."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from ranker.experiments import banner, events, lifecycle, publishing
from ranker.experiments.report import MODEL_NAMES
from ranker.files.views import UploadForm
from ranker.models import Experiment, Variant
from ranker.models.merchandising import MAX_WORTH

MAX_MANUAL = 500


class ExperimentForm(forms.ModelForm):
    class Meta:
        model = Experiment
        fields = ("name", "kind", "key", "goal", "allocation", "window_days")
        labels = {"kind": "What to test", "allocation": "Split", "window_days": "Only the last … days"}
        help_texts = {
            "key": "What the engineer's code calls this experiment. Left blank, it is made from the name.",
            "goal": "Leave blank for a purchase, or name an event that the shop records, such as sign-up.",
            "allocation": "Fixed shares reach a verdict soonest. Thompson sampling loses fewer sales on the way.",
            "window_days": "Usually blank. If tastes change, rates and a Thompson split can forget older visitors.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "key" in self.fields:
            self.fields["key"].required = False

    def clean_key(self) -> str:
        return self.cleaned_data["key"] or self.instance.key or lifecycle.free_key(self.cleaned_data.get("name", ""))

    def clean_goal(self) -> str:
        goal = events.goal_name(self.cleaned_data["goal"])
        if self.cleaned_data["goal"] and not goal:
            raise ValidationError("An event's name needs letters or digits.")
        return "" if goal in ("purchase", "a-purchase") else goal


class VariantForm(forms.ModelForm):
    class Meta:
        model = Variant
        fields = ("name", "text", "colour", "link", "order", "skus", "share", "prior_percent", "prior_worth")
        labels = {"skus": "Products", "prior_percent": "Expected rate, %", "prior_worth": "Worth, in visitors"}
        widgets = {"colour": forms.ColorInput, "skus": forms.Textarea({"rows": 4, "class": "vTextField"})}
        help_texts = {
            "text": "Leave blank to test having no banner.",
            "link": "Optional: a path such as /category/shoes/, or a full https:// address.",
            "skus": "SKUs, one a line, in the order to show them.",
            "share": "Shares of 50 and 50 split visitors evenly; 90 and 10 give the first nine in ten.",
            "prior_percent": "Optional prior: the conversion rate you expect.",
            "prior_worth": "How many visitors your expectation counts as.",
        }

    def clean_link(self) -> str:
        link = self.cleaned_data["link"]
        if link and not banner.SAFE_LINK.match(link):
            raise ValidationError("Start with / for a page of this shop, or with https://, and leave out spaces.")
        return link

    def clean_prior_percent(self) -> float | None:
        percent = self.cleaned_data["prior_percent"]
        if percent is not None and not 0.001 <= percent <= 99.999:
            raise ValidationError("Give a percentage above 0 and below 100.")
        return percent

    def clean_prior_worth(self) -> float | None:
        worth = self.cleaned_data["prior_worth"]
        if worth is not None and not 1 <= worth <= MAX_WORTH:
            raise ValidationError(f"Give a number of visitors from 1 to {MAX_WORTH:,.0f}.")
        return worth

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        missing = [name for name in ("prior_percent", "prior_worth") if name in data and data[name] is None]
        if len(missing) == 1 and not self.errors:
            self.add_error(missing[0], "A prior needs both a rate and what it is worth.")
        return data


class VariantFormSet(forms.BaseInlineFormSet):
    def clean(self) -> None:
        super().clean()
        kept = [
            form for form in self.forms if getattr(form, "cleaned_data", None) and not form.cleaned_data.get("DELETE")
        ]
        if any(form.errors for form in kept) or self.instance.status != Experiment.Status.DRAFT:
            return
        names = [form.instance.name.casefold() for form in kept]
        if len(set(names)) < len(names):
            raise ValidationError("Give each variant a different name.")
        if self.instance.kind == Experiment.Kind.BANNER and kept and not any(form.instance.text for form in kept):
            raise ValidationError("At least one variant needs some text for its banner.")
        if self.instance.kind == Experiment.Kind.RANKING:
            for form in kept:
                if form.instance.order == Variant.Order.MANUAL and (problem := _manual_problem(form.instance.skus)):
                    form.add_error("skus", problem)


def _manual_problem(text: str) -> str:
    skus = publishing.skus_of(text)
    if not 1 <= len(skus) <= MAX_MANUAL:
        return f"List from 1 to {MAX_MANUAL} SKUs, one a line."
    known = publishing.items_by_sku(skus)
    unknown = [sku for sku in skus if sku not in known]
    return f"No product has these SKUs: {', '.join(unknown[:10])}." if unknown else ""


class HoldoutForm(forms.Form):
    percent = forms.TypedChoiceField(
        coerce=int,
        choices=[(percent, f"{percent}%") for percent in (5, 10, 20, 50, 80, 90)],
        initial=lifecycle.HOLDOUT_PERCENT,
    )
    order = forms.ChoiceField(
        choices={"bestsellers": "bestsellers first", "own": "the shop's own order"},
        widget=forms.Select({"aria-label": "Their order"}),
    )


class FileForm(UploadForm):
    variant = forms.CharField(label="Variant column", initial="variant", max_length=200)
    converted = forms.CharField(
        label="Converted column", initial="converted", max_length=200, help_text="It holds true/false, yes/no or 1/0."
    )
    seconds = forms.CharField(
        label="Seconds column",
        required=False,
        max_length=200,
        help_text="Optional: time on the page, to find accidental visitors.",
    )
    model = forms.ChoiceField(label="Accidental visitors", choices=MODEL_NAMES)
    baseline = forms.CharField(
        required=False, max_length=100, help_text="Optional: the variant to compare others with."
    )
    split = forms.CharField(
        label="Planned split", required=False, max_length=2_500, help_text="If it was not even: grey=90, green=10."
    )
