from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.db import connection

from shop import environment


class ShopConfig(AppConfig):
    name = "shop"

    def ready(self) -> None:
        checks.register(check_shared_key, checks.Tags.security, deploy=True)


def check_shared_key(**_: Any) -> list[checks.CheckMessage]:
    """Only a SQLite shop is sure to be on one machine, with a folder that lasts."""
    if connection.vendor == "sqlite" or environment.text("ENDCAP_SECRET_KEY"):
        return []
    message = "ENDCAP_SECRET_KEY is not set, so each machine makes its own key and refuses the others' baskets."
    hint = "Set it on every machine to the contents of secret_key in ENDCAP_HOME."
    return [checks.Warning(message, hint, id="shop.W001")]
