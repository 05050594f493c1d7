"""Prints a figure beside its baseline and its target."""


def heading(text: str) -> None:
    print(f"\n{text}\n{'':<52}{'figure':>11}{'baseline':>11}{'ratio':>9}  target", flush=True)


def row(name: str, figure: float, baseline: float | None = None, least: float = 0, most: float = 0) -> None:
    """The target is for the ratio, or for the figure itself where there is no baseline."""
    judged = figure if baseline is None else figure / baseline
    compared = " " * 20 if baseline is None else f"{_number(baseline):>11}{judged:>8.2f}x"
    target = ""
    if least or most:
        met = judged >= least if least else judged <= most
        target = f"{'≥' if least else '≤'} {least or most:g}: {'met' if met else 'MISSED'}"
    print(f"{name:<52}{_number(figure):>11}{compared}  {target}", flush=True)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
