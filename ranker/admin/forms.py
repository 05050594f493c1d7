"""The workbench's forms."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from ranker.admin.fields import MomentField, PlainNumber, RateField, SubjectForm, WorthField
from ranker.merchandising import outlook, products, rules
from ranker.merchandising.conflicts import Conflict, conflicts
from ranker.merchandising.priors import Subject
from ranker.models import RankingSettings, Rule
from ranker.models.merchandising import MAX_WINDOW_DAYS


class BeliefForm(forms.Form):
    prior_rate = RateField()
    prior_worth = WorthField()

    def belief(self) -> tuple[float, float]:
        return self.cleaned_data["prior_rate"], self.cleaned_data["prior_worth"]


class PriorForm(SubjectForm, BeliefForm):
    pass


class RuleForm(SubjectForm):
    """Makes `rules`: one, or with `items` one for each of them."""

    kind = forms.ChoiceField(label="What should happen", choices=Rule.Kind.choices, widget=forms.RadioSelect)
    slot = forms.IntegerField(required=False, help_text="1 is the first card on the homepage.")
    factor = PlainNumber(label="Strength", required=False, help_text="2 ranks it as if it sold twice as well.")
    starts = MomentField("Starts", help_text="Empty means now.")
    ends = MomentField("Last day", last_day=True, help_text="All of that day, unless you give a time.")
    note = forms.CharField(
        label="Campaign or reason", required=False, max_length=200, help_text="Never shown to shoppers."
    )
    anyway = forms.BooleanField(label="Save it anyway", required=False)

    hints = {
        "pin": "Holds one slot of the first page. For a category or brand, the best of its products takes it.",
        "boost": "Lifts it, but a better seller can still come first.",
        "bury": "Puts it after everything else.",
        "hide": "Takes it out of every ranked list. To stop sales too, unpublish it.",
    }

    def __init__(self, *args: Any, pk: int | None = None, items: list[int] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, ask_subject=items is None, **kwargs)
        self.pk, self.items = pk, items
        self.rules: list[Rule] = []
        self.conflicts: list[Conflict] = []
        self.clashes = False
        if items and len(items) > 1:
            self.fields["slot"].help_text = f"The {len(items):,} products take this slot and the ones after it."

    def clean(self) -> None:
        super().clean()
        # A number left in the box of another kind of rule is out of sight, and so must not count.
        for name, kind in (("slot", Rule.Kind.PIN), ("factor", Rule.Kind.BOOST)):
            if self.cleaned_data.get("kind") != kind:
                self.errors.pop(name, None)
                self.cleaned_data[name] = None
        if self.errors:
            return
        subjects = [self.subject()] if self.items is None else [Subject(item) for item in self.items]
        values = {name: self.cleaned_data[name] for name in ("kind", "factor", "starts", "ends", "note")}
        slot = self.cleaned_data["slot"]
        self.rules = [
            Rule(pk=self.pk, slot=slot and slot + index, **subject._asdict(), **values)
            for index, subject in enumerate(subjects)
        ]
        for rule in self.rules:
            rules.check(rule)
        if self.pk is None and values["ends"] and values["ends"] <= timezone.now():
            raise ValidationError({"ends": "That is already over, so the rule would never apply."})
        self.conflicts = conflicts(self.rules, outlook.current().state.shelf)
        self.clashes = any(conflict.clash for conflict in self.conflicts)
        if self.clashes and not self.cleaned_data["anyway"]:
            raise ValidationError("This conflicts with another rule. Change it, or tick “Save it anyway”.")


class SettingsForm(forms.Form):
    order = forms.ChoiceField(choices=RankingSettings.Order.choices, widget=forms.RadioSelect)
    objective = forms.ChoiceField(choices=RankingSettings.Objective.choices, widget=forms.RadioSelect)
    model = forms.ChoiceField(choices=RankingSettings.Model.choices, widget=forms.RadioSelect)
    window_days = forms.IntegerField(
        label="Count only the last days",
        required=False,
        min_value=1,
        max_value=MAX_WINDOW_DAYS,
        help_text="For the textbook formula. Empty counts every day.",
    )
    default_rate = RateField(help_text="")
    default_worth = WorthField(help_text="")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Only what this person changed is saved, so an old tab cannot flip the switch back.
        for field in self.fields.values():
            field.show_hidden_initial = True


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Name, SKU, category or brand"}),
    )

    def values(self) -> dict[str, Any]:
        """Those that are valid. The page shows the errors of the others."""
        self.is_valid()
        return self.cleaned_data


class RankingSearchForm(SearchForm):
    category = forms.CharField(required=False, widget=forms.Select)
    brand = forms.CharField(required=False, widget=forms.Select)
    show = forms.ChoiceField(
        required=False, choices=[("", "All products"), *((key, name) for key, (name, _) in products.VIEWS.items())]
    )
    figure = forms.ChoiceField(
        required=False, choices=[("", "Any figure"), *((key, name) for key, (name, _) in products.FIGURES.items())]
    )
    least = PlainNumber(label="At least", required=False)
    most = PlainNumber(label="At most", required=False)
    sort = forms.ChoiceField(
        required=False,
        choices=[(sign + key, key) for key in ("name", *products.FIGURES) for sign in ("", "-")],
        widget=forms.HiddenInput,
    )

    def __init__(self, query: Any, view: outlook.Outlook) -> None:
        super().__init__(query)
        for column, everything in (("category", "All categories"), ("brand", "All brands")):
            self.fields[column].widget.choices = [("", everything), *((name, name) for name in view.labels(column))]


class PreviewForm(forms.Form):
    at = MomentField("Time", help_text="Empty means now.")
    category = forms.CharField(label="Page", required=False, widget=forms.Select)
    seed = forms.IntegerField(required=False, min_value=0, max_value=2**32)
    page = forms.IntegerField(required=False, min_value=1, max_value=100)
