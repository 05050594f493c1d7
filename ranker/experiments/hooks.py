"""Where serving, tracking and the refresh meet experiments."""

from typing import Any

from ranker.tracking.visit import Visit


def describe() -> Any:
    """JSON for the plan."""
    return None


def load(data: Any) -> Any:
    """What a web process keeps in memory, from the JSON."""
    return data


def order_for(visit: Visit, experiments: Any, default: int) -> tuple[int, str]:
    """The visitor's order (a place in `rank.ORDERS`, or negative for a manual list), and its exposure token."""
    return default, ""


def manual_order(experiments: Any, order: int) -> tuple[int, ...]:
    return ()


def banner(visit: Visit, experiments: Any) -> str:
    return ""


def record_exposure(visitor_id: str, token: str, seconds: float | None, now: float) -> None:
    """Raises `Refused` or `BadSignature` for a token that does not count."""


def refresh(now: float) -> None:
    pass


def erase(visitor: int) -> None:
    pass


def prune(before_day: int) -> None:
    pass
