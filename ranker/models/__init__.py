from ranker.models.catalogue import Arrival, Item
from ranker.models.changes import Change, Edit
from ranker.models.counts import DailyCount, DailyTotal, History, LeftOut, Total
from ranker.models.events import PageView, Refund, Sale
from ranker.models.experiments import Experiment, GoalEvent, Participant, Period, Variant
from ranker.models.keys import ApiKey
from ranker.models.merchandising import Prior, RankingSettings, Rule
from ranker.models.published import Head, Learning, StoredFigures, StoredPlan, StoredSnapshot
from ranker.models.upload import Upload

__all__ = [
    "ApiKey",
    "Arrival",
    "Change",
    "DailyCount",
    "DailyTotal",
    "Edit",
    "Experiment",
    "GoalEvent",
    "Head",
    "History",
    "Item",
    "Learning",
    "LeftOut",
    "PageView",
    "Participant",
    "Period",
    "Prior",
    "RankingSettings",
    "Refund",
    "Rule",
    "Sale",
    "StoredFigures",
    "StoredPlan",
    "StoredSnapshot",
    "Total",
    "Upload",
    "Variant",
]
