"""Endcap's reusable Django app. Hosts call it through `ranker.api`."""
