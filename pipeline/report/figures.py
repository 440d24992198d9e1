"""Numbers as the pages write them."""

MISSING = "–"
CURVE_LABELS = ("≤1", "2", "3", "4", "5", "6+")


def number(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None else format(value, f"z{spec}").replace("-", "−")


def signed(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None else format(value, f"+z{spec}").replace("-", "−")


def percent(value: float | None) -> str:
    return number(value, ".1%")
