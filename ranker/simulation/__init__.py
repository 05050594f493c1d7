"""Simulated shops, and the ranking model run in memory. Needs no Django."""

from ranker.simulation.policy import Bestsellers, Policy, Textbook
from ranker.simulation.shop import Batch, Catalogue, Market, Shop

__all__ = ["Batch", "Bestsellers", "Catalogue", "Market", "Policy", "Shop", "Textbook"]
