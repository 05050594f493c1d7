"""Connects the host's saves, and the merchandisers', to what they must update."""

import logging
from typing import Any

from django.apps import AppConfig, apps
from django.core.signals import setting_changed
from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Model
from django.db.models.signals import post_delete, post_migrate, post_save

from ranker.catalogue.host import catalogue, product_model
from ranker.catalogue.sync import product_changed, reconcile
from ranker.conf import conf
from ranker.models import Head, RankingSettings, Rule
from ranker.serving.live import live
from ranker.serving.plan import publish_on_commit

log = logging.getLogger(__name__)


def connect(app: AppConfig) -> None:
    setting_changed.connect(_forget_settings)
    post_migrate.connect(_first_sync, sender=app)
    watched = _watched_models()
    for signal in (post_save, post_delete):
        # By sender, since a receiver for every model would stop Django from deleting in bulk.
        for model in apps.get_models():
            if issubclass(model, watched):
                signal.connect(product_changed, sender=model)
        for model in (Rule, RankingSettings):
            signal.connect(publish_on_commit, sender=model)


def _watched_models() -> tuple[type[Model], ...]:
    try:
        return (product_model(), *(apps.get_model(label) for label in catalogue().related_models))
    except (ImportError, LookupError, TypeError, ValueError):
        return ()  # the system checks say what is wrong


def _forget_settings(setting: str, **_: Any) -> None:
    if setting.startswith("ENDCAP_"):
        conf.cache_clear()
        live.reset()


def _first_sync(using: str, **_: Any) -> None:
    """Copies an existing shop's products, so that its first page after `migrate` is not empty."""
    try:
        if using == DEFAULT_DB_ALIAS and Head.read().reconciled_at is None:
            with transaction.atomic():
                reconcile()
    except Exception as error:
        log.info("The catalogue is left for the first refresh to copy, as its tables are not ready: %r", error)
