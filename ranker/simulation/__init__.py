"""Simulated shops, and the ranking model run in memory. Needs no Django."""

from ranker.simulation.policy import Policy

__all__ = ["Policy"]
