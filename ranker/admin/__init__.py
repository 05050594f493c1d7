"""The merchandiser's workbench. A host adds `RankingAdminMixin` to its own product admin, if it has one."""

from ranker.admin.mixin import RankingAdminMixin
from ranker.admin.site import register
from ranker.experiments import admin as _experiments  # noqa: F401 (registers its pages)
from ranker.headless import admin as _keys  # noqa: F401

__all__ = ["RankingAdminMixin", "register"]
