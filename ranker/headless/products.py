"""Catalogue changes that arrive over the API."""

from django.db import IntegrityError, transaction
from ninja.errors import HttpError

from ranker.catalogue.host import catalogue, key_of
from ranker.catalogue.sync import reconcile, sync, sync_on_commit
from ranker.headless.ids import read_key
from ranker.headless.orders import refuse_repeats
from ranker.headless.schemas import ProductChange


def save_products(changes: list[ProductChange]) -> list[str]:
    refuse_repeats("sku", (change.sku for change in changes))
    try:
        with transaction.atomic():
            keys = list(catalogue().save_products([change.model_dump(exclude_none=True) for change in changes]))
            sync_on_commit(keys)
    except NotImplementedError:
        message = "This shop keeps its own products. Change them there, or give its Catalogue a save_products method."
        raise HttpError(409, message) from None
    except IntegrityError:
        raise HttpError(409, "Something else changed these products meanwhile. Send them again.") from None
    except ValueError as error:
        raise HttpError(422, str(error)) from None
    return [str(key_of(key)) for key in keys]


def resync(ids: list[str] | None) -> int:
    if ids is None:
        return reconcile()
    try:
        keys = [read_key(text) for text in ids]
    except ValueError as error:
        raise HttpError(422, f"products: {error}.") from None
    return sync(list(dict.fromkeys(keys)))
