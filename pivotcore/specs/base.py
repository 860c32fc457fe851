"""What all specs share: strict validation, number-or-range fields, and errors that name the field."""

import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, GetPydanticSchema, ValidationError
from pydantic_core import core_schema

from pivotcore.specs.errors import InputError

Span = float | tuple[float, float]
"""An exact number, or the (low, high) ends of a uniform range."""

PLAIN_WORDS = {
    "extra_forbidden": "unknown key",
    "bool_type": "expected true or false, in lower case and without quotes",
    "string_pattern_mismatch": "holds a character that is not allowed, perhaps an invisible one",
}


class Spec(BaseModel):
    """An immutable model that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Validate user input, or raise an InputError that names each bad field by its dotted key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError("; ".join(_describe(problem, prefix) for problem in error.errors())) from None


def explain(problem: Mapping[str, Any]) -> str:
    """One of pydantic's problems in plain words."""
    return PLAIN_WORDS.get(problem["type"]) or str(problem["msg"]).removeprefix("Value error, ")


def _describe(problem: Mapping[str, Any], prefix: str) -> str:
    key = ".".join(str(part) for part in (prefix, *problem["loc"]) if part != "")
    return f"{key}: {explain(problem)}" if key else explain(problem)


def ends(span: Span) -> tuple[float, float]:
    return span if isinstance(span, tuple) else (span, span)


def middle(span: Span) -> float:
    return sum(ends(span)) / 2


def within(lowest: float, highest: float) -> GetPydanticSchema:
    """Annotation for a Span whose ends must lie between `lowest` and `highest`."""

    def check(value: Any) -> Span:
        is_range = isinstance(value, list | tuple) and len(value) == 2
        numbers = list(value) if is_range else [value]
        if not all(type(number) is int or (isinstance(number, float) and math.isfinite(number)) for number in numbers):
            raise ValueError(f"expected a number or a range [low, high], got {value!r:.60}")
        if not all(lowest <= number <= highest for number in numbers):
            raise ValueError(f"must lie between {lowest:g} and {highest:g}, got {value!r:.60}")
        if numbers[0] > numbers[-1]:
            raise ValueError(f"the range {numbers} is reversed; write [low, high]")
        return (float(numbers[0]), float(numbers[1])) if is_range else float(value)

    return GetPydanticSchema(
        lambda source, handler: core_schema.no_info_before_validator_function(check, handler(source))
    )
