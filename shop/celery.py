"""The Celery app: `celery -A shop.celery worker` and `celery -A shop.celery beat`."""

import os

import django
from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")

app = Celery("shop")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@app.on_after_finalize.connect
def schedule_ranking(sender: Celery, **kwargs: object) -> None:
    from django.apps import apps

    if not apps.ready:
        django.setup()
    from ranker import api

    sender.conf.beat_schedule = api.beat_schedule()
