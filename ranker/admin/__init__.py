"""The merchandiser's workbench. A host adds `RankingAdminMixin` to its own product admin, if it has one."""

from ranker.admin.mixin import RankingAdminMixin

__all__ = ["RankingAdminMixin"]
