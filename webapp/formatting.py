"""Template filters and tags, available on every page."""

import json
import math
import shlex
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.skills import AnyTask
from webapp.catalog.scene import table_scene, task_scene
from webapp.catalog.task_files import as_toml, task_as_toml, toml_literal
from webapp.runs.search import FactValue
from webapp.spec_form import label_and_unit, titled

register = template.Library()
register.filter("toml", as_toml)
register.filter("task_toml", task_as_toml)
register.filter("literal", lambda value: value if isinstance(value, str) else toml_literal(value))
register.filter("at", lambda values, key: values[key])
register.filter("shell_word", lambda path: shlex.quote(str(path)))


@register.filter
def percent(share: object) -> str:
    return f"{share:.0%}" if isinstance(share, int | float) else "n/a"


@register.filter
def figure(value: object) -> str:
    """A count in full, any other number to three figures."""
    if isinstance(value, bool | str):
        return str(value)
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "n/a" if value is None else str(value)


@register.filter
def quantity(value: float | None, key: str) -> str:
    """A value of an SI key in the unit that suits a hand-sized box."""
    unit = label_and_unit(key)[1]
    scale, shown_unit = {"m": (1000, " mm"), "kg": (1000, " g"), "rad": (180 / math.pi, "°")}.get(unit, (1, ""))
    return "n/a" if value is None else figure(value * scale) + shown_unit


@register.filter
def ago(moment: datetime) -> str:
    return "just now" if timezone.now() - moment < timedelta(minutes=1) else f"{timesince(moment, depth=1)} ago"


@register.filter
def duration(seconds: object) -> str:
    if not isinstance(seconds, int | float):
        return ""
    minutes, rest_s = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest_s} s" if minutes else f"{rest_s} s"


@register.filter
def span(value: float | tuple[float, float], scale: float = 1) -> str:
    return "\N{EN DASH}".join(f"{end * scale:g}" for end in (value if isinstance(value, tuple) else (value,)))


@register.filter
def label(key: str) -> str:
    return label_and_unit(key)[0]


@register.filter
def unit(key: str) -> str:
    return label_and_unit(key)[1]


@register.filter
def key_and_unit(key: str) -> str:
    return f"{key} ({unit(key)})".removesuffix(" ()")


@register.filter
def largest_first(counts: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: -item[1])


@register.filter
def key_title(key: str) -> str:
    """Of a parameter, the key itself, as that is what one types to search. Of a result, words and a unit."""
    return titled(key.removeprefix("result.").replace(".", "_")) if key.startswith("result.") else key


@register.simple_tag
def scene(spec: AnyTask, dimensions: bool = True) -> str:
    if isinstance(spec, RearrangeTask):
        return render_to_string("catalog/_table_scene.html", table_scene(spec, dimensions))
    values = {**task_scene(spec), "dimensions": dimensions}
    return format_html('<task-scene data-scene="{}"></task-scene>', json.dumps(values))


@register.filter
def fact_value(fact: FactValue | None) -> str:
    """A parameter as it was given, and a result to three figures."""
    if fact is None:
        return ""
    return figure(fact.number) if fact.key.startswith("result.") and fact.is_one_number else fact.text


@register.inclusion_tag("_post_button.html", takes_context=True)
def post_button(
    context: Any, text: str, url_name: str, item_id: int, style: str = "", name: str = ""
) -> dict[str, Any]:
    """A button that changes something, which a viewer does not get."""
    button = {"text": text, "id": f"{url_name}-{item_id}", "style": style, "name": name}
    return button | {"url": reverse(url_name, args=[item_id]), "user": context["user"]}
