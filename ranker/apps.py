from django.apps import AppConfig
from django.db.models.signals import post_migrate


class RankerConfig(AppConfig):
    name = "ranker"
    verbose_name = "Homepage ranking"
    default_auto_field = "django.db.models.BigAutoField"

    def import_models(self) -> None:
        super().import_models()
        from ranker.checks import refuse_shadowing

        refuse_shadowing()

    def ready(self) -> None:
        from ranker import checks, signals
        from ranker.merchandising.group import create_group

        checks.register()
        signals.connect(self)
        post_migrate.connect(create_group, sender=self)
