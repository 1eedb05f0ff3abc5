"""Arguments that are one number."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paperlib.exceptions import InvalidArgumentError


def parse_number(value: Any, name: str, expected: str, is_valid: Callable[[float], bool]) -> float:
    """Return `value` as a float if that is valid, and otherwise say what is `expected`."""
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and is_valid(float(value)):
            return float(value)
    raise InvalidArgumentError(f"{name} must be {expected}, not {value!r}")


def parse_alpha(alpha: Any) -> float:
    return parse_number(alpha, "alpha", "one number from -1 to 1", lambda x: -1 <= x <= 1)
