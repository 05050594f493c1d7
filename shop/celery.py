"""The Celery app: `celery -A shop.celery worker` and `celery -A shop.celery beat`."""

import os
from datetime import UTC, datetime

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

    # Overdue from the start, or for its first minute a shop would tell merchandisers that Celery is down.
    overdue = {"last_run_at": datetime.fromtimestamp(0, UTC)}
    sender.conf.beat_schedule = {name: entry | overdue for name, entry in api.beat_schedule().items()}
