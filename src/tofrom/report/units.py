"""Sizes and times, to three digits."""


def size(count: float) -> str:
    """In powers of 1000, as link speeds are."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} PB"


def duration(seconds: float) -> str:
    for unit, scale in (("us", 1e6), ("ms", 1e3), ("s", 1)):
        if seconds * scale < 999.5:
            return f"{max(seconds * scale, 0.001):.3g} {unit}" if seconds else "0 s"
    return f"{seconds:,.0f} s"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
