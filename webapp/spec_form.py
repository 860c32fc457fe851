"""A browser form for any Spec, generated from its fields. The Spec alone decides what is valid."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, Generic, TypeVar

from django.http import QueryDict
from pydantic import BaseModel, ValidationError

from pivotcore.specs.base import Spec, explain
from pivotcore.specs.pipeline import parse_value, with_overrides
from webapp.catalog.sheet_cells import KILOGRAMS, METRES
from webapp.catalog.task_files import toml_literal

SpecType = TypeVar("SpecType", bound=Spec)

# A key ends in its unit. Longer endings come first.
UNITS = {
    "_rad_per_s": "rad/s",
    "_m_per_s2": "m/s²",
    "_m_per_s": "m/s",
    "_n_per_m": "N/m",
    "_per_s2": "1/s²",
    "_deg": "°",
    "_rad": "rad",
    "_kg": "kg",
    "_nm": "N·m",
    "_m": "m",
    "_n": "N",
    "_s": "s",
}
UNITLESS = {"friction": "N/N", "ratio": "m/m", "steps": "steps"}
TYPED_UNITS = {"m": METRES, "kg": KILOGRAMS}
INPUT_NAMES = {"span": ("value or low end", "high end"), "point": ("x", "y", "z")}


def label_and_unit(dotted_key: str) -> tuple[str, str]:
    name = dotted_key.rpartition(".")[2]
    suffix = next((suffix for suffix in UNITS if name.endswith(suffix)), "")
    unit = UNITS.get(suffix) or next(
        (unit for word, unit in UNITLESS.items() if word in re.split("[._]", dotted_key)), ""
    )
    label = name.removesuffix(suffix).replace("_", " ").capitalize()
    return label.replace("Osc", "OSC").replace("fov", "field of view"), unit


def titled(key: str) -> str:
    return "{} ({})".format(*label_and_unit(key)).removesuffix(" ()")


def messages_by_key(problems: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """Pydantic's problems by dotted key. A problem with one item of a list belongs to the list."""
    return {".".join(part for part in found["loc"] if isinstance(part, str)): explain(found) for found in problems}


@dataclass
class FormField:
    key: str
    widget: str  # text, number, span, point, choice, switch or toml
    choices: list[str]
    help: str
    texts: list[str]  # what its inputs hold
    error: str = ""
    may_be_empty: bool = False
    choice_labels: Mapping[str, str] = field(default_factory=dict)

    def offer(self, labels: Mapping[str, str]) -> None:
        """Turn it into a choice among these values. What it holds stays among them, or saving would change it."""
        self.widget, self.choice_labels = "choice", labels
        self.choices = list(dict.fromkeys([*labels, *self.texts]))

    @property
    def options(self) -> list[tuple[str, str]]:
        return [(choice, self.choice_labels.get(choice, choice or "not set")) for choice in self.choices]

    @property
    def is_given(self) -> bool:
        """Emptying a field that may be unset unsets it. Any other takes its default."""
        return self.value is not None or (self.may_be_empty and bool(self.texts))

    @property
    def label(self) -> str:
        return label_and_unit(self.key)[0]

    @property
    def unit(self) -> str:
        return label_and_unit(self.key)[1]

    @property
    def inputs(self) -> list[tuple[str, str]]:
        return list(zip(INPUT_NAMES.get(self.widget, ("",)), [*self.texts, "", "", ""], strict=False))

    @property
    def value(self) -> Any:
        """What was entered, or None for nothing. Text that is no number stays text, for the Spec to refuse."""
        if self.widget == "switch":
            return "True" in self.texts
        if self.widget in ("text", "choice"):
            return "".join(self.texts) or (None if self.may_be_empty else "")
        if not any(self.texts):
            return None
        if self.widget == "toml":
            return parse_value(self.texts[0])
        numbers = [_number(text, self.unit) for text in self.texts if text or self.widget == "point"]
        return numbers[0] if len(numbers) == 1 else numbers


@dataclass
class Section:
    key: str
    fields: list[FormField] = field(default_factory=list)
    error: str = ""  # about several of its fields together

    @property
    def has_errors(self) -> bool:
        return bool(self.error) or any(field.error for field in self.fields)


class SpecForm(Generic[SpecType]):
    """Shows `initial`, or what was `posted`. `spec` is set when that was valid."""

    def __init__(self, initial: SpecType, posted: QueryDict | None = None, prefix: str = "") -> None:
        self.fields = list(_fields(initial, prefix))
        self._prefix = prefix
        self.sections: dict[str, Section] = {}
        self.spec: SpecType | None = None
        self.errors: dict[str, str] = {}
        if posted is not None:
            self._validate(type(initial), posted)
        for form_field in self.fields:
            form_field.error = self.errors.get(form_field.key, "")
            key = form_field.key.rpartition(".")[0]
            self.sections.setdefault(key, Section(key, error=self.errors.get(key, ""))).fields.append(form_field)

    def _validate(self, spec_class: type[SpecType], posted: QueryDict) -> None:
        for form_field in self.fields:
            form_field.texts = [text.strip() for text in posted.getlist(form_field.key)]
        entered = {field.key.removeprefix(self._prefix): field.value for field in self.fields if field.is_given}
        try:
            self.spec = spec_class.model_validate(with_overrides({}, entered))
        except ValidationError as error:
            messages = messages_by_key(error.errors())
            self.errors = {(self._prefix + key).rstrip("."): message for key, message in messages.items()}


def _fields(spec: BaseModel, prefix: str = "") -> Iterator[FormField]:
    for name, schema in _properties(type(spec)).items():
        value = getattr(spec, name)
        if isinstance(value, BaseModel):
            yield from _fields(value, f"{prefix}{name}.")
            continue
        if _widget(schema) == "toml":
            value = toml_literal(value)
        parts = value if isinstance(value, tuple) else () if value is None else (value,)
        texts = [repr(part).removesuffix(".0") if isinstance(part, float) else str(part) for part in parts]
        may_be_empty = {"type": "null"} in schema.get("anyOf", [])
        choices = [""] * may_be_empty + _choices(schema)
        help_text = schema.get("description", "")
        yield FormField(prefix + name, _widget(schema), choices, help_text, texts, may_be_empty=may_be_empty)


@cache
def _properties(model: type[BaseModel]) -> Mapping[str, Any]:
    return dict(model.model_json_schema()["properties"])


def _choices(schema: Mapping[str, Any]) -> list[str]:
    options = schema.get("anyOf", [schema])
    return [choice for own in options for choice in own.get("enum", [own.get("const")]) if isinstance(choice, str)]


def _widget(schema: Mapping[str, Any]) -> str:
    if _choices(schema):
        return "choice"
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    is_nested = any(item.get("type") == "array" for item in schema.get("prefixItems", []))
    if "object" in types or "items" in schema or is_nested:
        return "toml"
    if "array" in types:
        return "span" if "number" in types else "point"
    return "switch" if "boolean" in types else "text" if "string" in types else "number"


def _number(text: str, unit: str) -> int | float | str:
    """A length or mass may name a unit of its own, as in 175 mm."""
    found = re.fullmatch(r"(-?[0-9]{0,9}\.?[0-9]{1,9})\s*([a-z]+)", text.casefold())
    if found and (scale := TYPED_UNITS.get(unit, {}).get(found[2])):
        return float(Decimal(found[1]) * Decimal(scale))
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
