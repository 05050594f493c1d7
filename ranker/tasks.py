from celery import shared_task

from ranker.learning.refresh import refresh


@shared_task(name="endcap.refresh", ignore_result=True)
def refresh_ranking() -> None:
    refresh()
