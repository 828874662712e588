"""Kubernetes quantities: `250m`, `1.5Gi`, `1e3`."""

import re
from functools import lru_cache

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.kube.objects.base import Quantity

_QUANTITY = regex(r"([+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30}))(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?\d{1,2}))?", re.A)
_BINARY = {f"{prefix}i": 1024.0**power for power, prefix in enumerate("KMGTPE", start=1)}
_DECIMAL_EXPONENTS = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
MEBIBYTE = 1024**2


@lru_cache(maxsize=4096)
def parse_quantity(quantity: Quantity | None) -> float | None:
    """The value in base units (cores, bytes), or None if it is no quantity."""
    match = _QUANTITY.fullmatch(str(quantity).strip())
    if match is None:
        return None
    number, suffix, exponent = match.groups()
    if suffix in _BINARY:
        return float(number) * _BINARY[suffix]
    return float(f"{number}e{exponent or _DECIMAL_EXPONENTS.get(suffix, 0)}")


def format_cpu(cores: float) -> str:
    return f"{round(cores * 1000)}m"


def format_memory(size: float) -> str:
    """Whole mebibytes, or gibibytes where that loses nothing. The result is a valid quantity."""
    mebibytes = round(size / MEBIBYTE)
    if not mebibytes:
        return f"{round(size / 1024)}Ki"
    return f"{mebibytes // 1024}Gi" if mebibytes % 1024 == 0 else f"{mebibytes}Mi"


def format_amount(resource: str, amount: float) -> str:
    if resource == "cpu":
        return format_cpu(amount)
    return format_memory(amount) if "memory" in resource or "storage" in resource else f"{amount:g}"
