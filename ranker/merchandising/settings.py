"""Changes the shop-wide settings, with history."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db import transaction

from ranker.merchandising import words
from ranker.merchandising.history import Store, Values, lock
from ranker.models import Change, RankingSettings

# Each is a thing of its own in the history, so that undoing one never touches another.
SETTINGS = {
    "order": ("order",),
    "objective": ("objective",),
    "model": ("model", "window_days"),
    "default_prior": ("default_rate", "default_worth"),
}


@transaction.atomic
def change_settings(user: Any = None, **changed: Any) -> Change | None:
    lock()
    settings = RankingSettings.read()
    for name, value in changed.items():
        setattr(settings, name, value)
    settings.full_clean(validate_unique=False)
    return store.change(_values(settings), user)


def _values(settings: RankingSettings) -> dict[str, Values]:
    return {key: {name: getattr(settings, name) for name in names} for key, names in SETTINGS.items()}


class SettingsStore(Store):
    kind = Change.Kind.SETTINGS

    def read(self, keys: Collection[str]) -> dict[str, Values]:
        return _values(RankingSettings.read())

    def write(self, wanted: Mapping[str, Values]) -> None:
        settings = RankingSettings.read()
        for values in wanted.values():
            for name, value in (values or {}).items():
                setattr(settings, name, value)
        settings.save()

    def describe(self, values: dict[str, Any]) -> str:
        settings = RankingSettings(**values)
        if "order" in values:
            return f"order “{settings.get_order_display()}”"
        if "objective" in values:
            return f"objective “{settings.get_objective_display()}”"
        if "model" in values:
            window = f", window of {words.counted(settings.window_days, 'day')}" if settings.window_days else ""
            return f"model “{settings.get_model_display()}”{window}"
        return f"default prior {words.belief(settings.default_rate, settings.default_worth)}"

    def summarise(self, edits: list[tuple[Values, Values]]) -> str:
        return "Switched to " + "; ".join(self.describe(after) for _, after in edits if after)


store = SettingsStore()
