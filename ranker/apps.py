from django.apps import AppConfig


class RankerConfig(AppConfig):
    name = "ranker"
    verbose_name = "Homepage ranking"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from ranker import checks, signals

        checks.register()
        signals.connect(self)
