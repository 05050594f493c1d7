"""Puts the workbench on an admin site."""

from django.contrib import admin

from ranker.admin.changes import ChangeAdmin
from ranker.admin.overview import DashboardAdmin, PreviewAdmin
from ranker.admin.priors import PriorAdmin
from ranker.admin.ranking import ItemAdmin
from ranker.admin.rules import RuleAdmin
from ranker.admin.settings import SettingsAdmin
from ranker.models import Change, Item, Prior, RankingSettings, Rule
from ranker.models.merchandising import Dashboard, Preview


def register(site: admin.AdminSite) -> None:
    """Django's default site has it already. A host with a site of its own calls this once."""
    site.register(Dashboard, DashboardAdmin)
    site.register(Item, ItemAdmin)
    site.register(Preview, PreviewAdmin)
    site.register(Rule, RuleAdmin)
    site.register(Prior, PriorAdmin)
    site.register(Change, ChangeAdmin)
    site.register(RankingSettings, SettingsAdmin)


register(admin.site)
