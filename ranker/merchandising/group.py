"""The Merchandisers group."""

from typing import Any

from django.apps import apps as installed
from django.contrib.auth.management import create_permissions
from django.db import router

from ranker.conf import conf

NAME = "Merchandisers"
EVERYTHING = ("view", "add", "change", "delete")
RANKER: dict[str, tuple[str, ...]] = {
    "item": ("view",),
    "change": ("view",),
    "prior": EVERYTHING,
    "rule": EVERYTHING,
    "experiment": EVERYTHING,
    "rankingsettings": ("view", "change"),
    "history": ("change",),
}
PRODUCT: tuple[str, ...] = ("view", "add", "change")


def create_group(using: str, apps: Any = installed, **_: Any) -> None:
    """Runs after `migrate`. A group that already has any of the ranker's permissions is left as the shop set it."""
    try:
        groups, permissions = apps.get_model("auth", "Group"), apps.get_model("auth", "Permission")
        product = apps.get_model(conf().product_model)._meta
        apps.get_model("ranker", "Change")
    except (LookupError, ValueError):
        return  # not migrated that far yet
    if not router.allow_migrate_model(using, groups):
        return
    group, created = groups.objects.using(using).get_or_create(name=NAME)
    if group.permissions.filter(content_type__app_label="ranker").exists():
        return
    # A group of that name that the host made itself gains nothing over the host's products.
    wanted = {"ranker": RANKER, product.app_label: {product.model_name: PRODUCT}} if created else {"ranker": RANKER}
    for label, models in wanted.items():
        # Django creates them app by app, and may not have reached this one.
        create_permissions(installed.get_app_config(label), verbosity=0, using=using, apps=apps)
        codenames = [f"{action}_{model}" for model, actions in models.items() for action in actions]
        group.permissions.add(
            *permissions.objects.using(using).filter(content_type__app_label=label, codename__in=codenames)
        )
