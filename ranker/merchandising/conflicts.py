"""How rules get in each other's way: when one is saved, and while it holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from ranker.catalogue.labels import PRODUCT
from ranker.conf import conf
from ranker.merchandising import words
from ranker.merchandising.outlook import Outlook
from ranker.merchandising.rules import not_ended
from ranker.models import Rule
from ranker.serving.plan import planned
from ranker.serving.shelf import Shelf
from ranker.stats.types import Bools

Kind = Rule.Kind
WEIGHTS = (Kind.BOOST, Kind.BURY)


class Conflict(NamedTuple):
    other: Rule
    outcome: str
    # One of the two rules would do nothing, so saving needs a second look. Never so for a hide, which may be urgent.
    clash: bool = False

    def __str__(self) -> str:
        return f"“{self.other}” ({words.schedule(self.other.starts, self.other.ends)}) {self.outcome}"


def covered(rules: Sequence[Rule], shelf: Shelf) -> Bools:
    mask = np.zeros(len(shelf.on_sale), bool)
    for rule in rules:
        mask[rule.target.select(shelf.category, shelf.brand)] = True
    return mask


def conflicts(rules: Sequence[Rule], shelf: Shelf) -> list[Conflict]:
    """The other rules that overlap these, which are alike but for their products and slots."""
    rule = rules[0]
    others = not_ended().exclude(pk__in=[each.pk for each in rules if each.pk]).order_by("id")
    if rule.starts:
        others = others.filter(Q(ends=None) | Q(ends__gt=rule.starts))
    if rule.ends:
        others = others.filter(Q(starts=None) | Q(starts__lt=rule.ends))
    mask, targets, slots = covered(rules, shelf), {each.target for each in rules}, {each.slot for each in rules}
    found = []
    for other in others:
        if rule.kind == other.kind == Kind.PIN and other.slot in slots:
            found.append(Conflict(other, f"wants the same slot. {_winner(rule, other)}", clash=True))
        elif mask[other.target.select(shelf.category, shelf.brand)].any():
            found += filter(None, [_on_same_products(rule, other, same=other.target in targets)])
    return found


def _on_same_products(rule: Rule, other: Rule, same: bool) -> Conflict | None:
    kinds = {rule.kind, other.kind}
    if kinds == {Kind.HIDE}:
        return Conflict(other, "already hides it. It comes back only when both have gone.") if same else None
    if other.kind == Kind.HIDE:
        return Conflict(other, "comes first: a hidden product is never shown, whatever else applies to it.")
    if rule.kind == Kind.HIDE:
        return Conflict(other, "does nothing for a product while this rule hides it.")
    if kinds == {Kind.PIN}:
        twice = same and rule.target.level == PRODUCT
        outcome = f"pins the same product, which can only be shown once. {_winner(rule, other)}"
        return Conflict(other, outcome, clash=True) if twice else None
    if Kind.PIN in kinds:
        return Conflict(other, "overlaps it. A pin comes before a bury.") if Kind.BURY in kinds else None
    return Conflict(other, f"overlaps it, and boosts and buries do not add up. {_winner(rule, other)}", clash=same)


def _winner(rule: Rule, other: Rule) -> str:
    if rule.target.level != other.target.level:
        ours, why = rule.target.level > other.target.level, "more specific"
    else:
        ours, why = rule.pk is None or rule.pk > other.pk, "newer"
    return f"While both apply, {'this' if ours else 'that'} one wins, as it is {why}."


class Status(NamedTuple):
    label: str
    tone: str  # good, warn, info or quiet
    why: str = ""


def status(rule: Rule, outlook: Outlook, at: float) -> Status:
    """Whether the rule is doing anything at the outlook's time, and if not, why."""
    plan = planned(rule)
    if not plan.holds(at):
        return Status("Ended", "quiet") if plan.ends is not None and plan.ends <= at else Status("Scheduled", "info")
    why = "" if rule.kind == Kind.HIDE else _obstacle(rule, outlook)
    return Status("No effect", "warn", why) if why else Status("In force", "good")


def _obstacle(rule: Rule, outlook: Outlook) -> str:
    shelf = outlook.state.shelf
    items = rule.target.select(shelf.category, shelf.brand)
    one, pin = rule.target.level == PRODUCT, rule.kind == Kind.PIN
    refilled = " Its slot goes to another product until then." if pin else ""
    if not outlook.shown[items].any():
        if not len(outlook.shown[items]):
            return "No product has this category or brand."
        if outlook.hidden[items].all():
            return f"Hidden by another rule. This one resumes when that ends.{refilled}"
        what = "The product is" if one else "All of its products are"
        return f"{what} sold out or unpublished. The rule resumes when {'it' if one else 'one'} is back.{refilled}"
    if pin:
        return _pin_obstacle(rule, outlook)
    if rule.kind == Kind.BOOST and outlook.order == "own":
        return "Boosts do not apply to the shop's own order."
    if not (outlook.factors[items] == (planned(rule).factor or 0)).any():
        return "A more specific or newer boost or bury applies instead."
    return ""


def _pin_obstacle(rule: Rule, outlook: Outlook) -> str:
    slot = (rule.slot or 1) - 1
    if slot >= conf().page_size:
        return f"The first page has only {conf().page_size} slots."
    shelf, holder = outlook.state.shelf, outlook.first_pins.get(slot)
    # Pins choose in turn, so the slot is held by the first one that covers the product in it.
    for wanted, target in outlook.state.rules.pins:
        if (
            wanted == slot
            and holder is not None
            and holder in np.arange(outlook.size)[target.select(shelf.category, shelf.brand)]
        ):
            if target == rule.target:
                return ""
            break
    if rule.item_id in outlook.first_pins.values():
        return "The product is pinned to another slot."
    return "Another pin has this slot, or has taken its only product."
