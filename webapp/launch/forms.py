"""The launch form. Its fields come from the kinds' configs."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.rearrange import UNGUIDED
from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import KINDS, Kind, kinds_of
from pivotcore.specs.pipeline import MESHES_KEY, UNSET, build_pipeline, flattened, parse_assignments, parse_value
from webapp.catalog.forms import GENERATED
from webapp.catalog.models import SavedTask
from webapp.catalog.task_files import toml_literal
from webapp.launch.plan import MOST_PIPELINES, Launch, Plan, plan_launch
from webapp.runs import selectors, storage
from webapp.runs.models import Run
from webapp.shapes.selectors import set_choices
from webapp.spec_form import FormField, SpecForm

FEWEST_AXIS_ROWS = 2
GENERAL_KEYS = ("reuse", "until", "seeds", "axes")


@dataclass
class Stage:
    kind: Kind
    form: SpecForm[RunConfig]

    @property
    def common(self) -> list[FormField]:
        return [field for field in self.form.fields if field.key.partition(".")[2] in self.kind.common]

    @property
    def others(self) -> list[FormField]:
        return [field for field in self.form.fields if field not in self.common and not field.key.endswith(".seed")]

    @property
    def error(self) -> str:
        return self.form.errors.get(self.kind.name, "")

    @property
    def others_have_errors(self) -> bool:
        return any(field.error for field in self.others)


class LaunchForm:
    """Shows `texts`, in which a field that is missing has the preset's value. If all is valid, `plan` is set."""

    def __init__(self, task: SavedTask, texts: QueryDict) -> None:
        self.texts = {"preset": "default", "until": list(KINDS)[-1], "seeds": "0", "reuse": ""} | texts.dict()
        rows = zip(texts.getlist("axis"), texts.getlist("values"), strict=False)
        self._axis_texts = [(key.strip(), values) for key, values in rows if key.strip() or values.strip()]
        self.axis_rows = self._axis_texts + [("", "")] * max(1, FEWEST_AXIS_ROWS - len(self._axis_texts))
        self._preset = build_pipeline(task.values, str(self.texts["preset"]))
        self.stages = [self._stage(kind, texts) for kind in kinds_of(task.skill).values()]
        self.meshes = None if task.is_pivoting else _meshes_field(texts)
        self.errors = {key: message for stage in self.stages for key, message in stage.form.errors.items()}
        self.plan: Plan | None = None
        try:
            if not self.errors:
                self.launch = self._launch(texts)
                plan = plan_launch(task, self.launch)
                storage.check_room(plan.expected_bytes)
                self.plan = plan
        except InputError as error:
            key, _, message = str(error).partition(": ")
            self.errors[key] = message

    @property
    def general(self) -> dict[str, FormField]:
        """The fields that belong to no stage, for their errors."""
        return {key: FormField(key, "text", [], "", [], self.errors.get(key, "")) for key in GENERAL_KEYS}

    @property
    def fields(self) -> list[FormField]:
        return [*self.general.values(), *(field for stage in self.stages for field in stage.common + stage.others)]

    @property
    def sweepable_keys(self) -> list[str]:
        configs = [field.key for field in self.fields if field.key not in GENERAL_KEYS]
        return configs + list(flattened(self._preset.task.model_dump()))

    def _stage(self, kind: Kind, texts: QueryDict) -> Stage:
        initial, prefix = self._preset.configs[kind.name], f"{kind.name}."
        posted = texts.copy()
        for field in SpecForm(initial, prefix=prefix).fields:
            posted.setlistdefault(field.key, field.texts)
        return Stage(kind, SpecForm(initial, posted, prefix))

    def _launch(self, texts: QueryDict) -> Launch:
        overrides: dict[str, Any] = {}
        for stage in self.stages:
            assert stage.form.spec is not None
            preset = self._preset.configs[stage.kind.name].model_dump(mode="json")
            entered = stage.form.spec.model_dump(mode="json")
            # Other actions have other defaults, which must not replace what the form shows.
            pinned = UNGUIDED if entered.get("actions") != preset.get("actions") else {}
            changed = {key: value for key, value in entered.items() if value != preset.get(key) or key in pinned}
            overrides |= {f"{stage.kind.name}.{key}": value for key, value in changed.items()}
        if self.meshes and self.meshes.value:
            overrides[MESHES_KEY] = parse_value(self.meshes.value)
        axes = {key: _values(key, values) for key, values in self._axis_texts}
        if len(axes) < len(self._axis_texts):
            raise InputError("axes: a field is swept twice")
        lines = texts.get("overrides", "").splitlines()
        return Launch.parse(
            {
                "preset": self.texts["preset"],
                "until": self.texts["until"],
                "reuse": parse_value(reuse) if (reuse := texts.get("reuse")) else None,
                "seeds": _seeds(texts.get("seeds", "0")),
                "axes": axes,
                "overrides": overrides | parse_assignments(line for line in lines if line.strip()),
            }
        )


def texts_of_clone(run: Run, whole_pipeline: bool) -> QueryDict:
    """The form as it would launch `run` again, alone or with the runs that it was made from."""
    ancestors = selectors.ancestors(run)
    reused = ancestors[-1].pk if ancestors and not whole_pipeline and not ancestors[-1].can_resume else ""
    texts = QueryDict(mutable=True)
    texts.update({"until": run.kind, "reuse": str(reused), "seeds": str(run.config["seed"])})
    for each in [*ancestors, run]:
        known = {key: value for key, value in each.config.items() if key in each.kind_spec.config.model_fields}
        for field in SpecForm(each.kind_spec.config.parse(known | {"seed": 0}), prefix=f"{each.kind}.").fields:
            texts.setlist(field.key, field.texts or [""])
    present = flattened(run.task.values)
    changed = {
        key: toml_literal(value) for key, value in flattened(run.task_values).items() if value != present.get(key)
    }
    texts[MESHES_KEY] = changed.pop(MESHES_KEY, "")
    texts["overrides"] = "\n".join(f"{key}={text}" for key, text in changed.items())
    return texts


def _meshes_field(texts: QueryDict) -> FormField:
    """Its values are those of an override."""
    field = FormField(MESHES_KEY, "choice", [], "Train or judge on other objects", [texts.get(MESHES_KEY, "")])
    sets = {toml_literal(value): label for value, label in set_choices()}
    field.offer({"": "The task's own", UNSET: GENERATED, **sets})
    return field


def _values(key: str, text: str) -> list[Any]:
    if not key or not text.strip():
        raise InputError("axes: give both a field and its values")
    values = parse_value(f"[{text}]")
    return values if isinstance(values, list) else [parse_value(part.strip()) for part in text.split(",")]


def _seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.replace(",", " ").split():
        if not (found := re.fullmatch(r"([0-9]{1,10})(?:-([0-9]{1,10}))?", part)):
            raise InputError(f"seeds: expected numbers or a range such as 0-4, got {part!r:.60}")
        stretch = range(int(found[1]), int(found[2] or found[1]) + 1)
        if not 0 < len(stretch) <= MOST_PIPELINES - len(seeds):
            raise InputError(f"seeds: give 1 to {MOST_PIPELINES}, and a range as low-high")
        seeds += stretch
    return seeds
