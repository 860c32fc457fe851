from typing import Any

from django import forms

from pivotcore.specs.base import InputError
from pivotcore.specs.pipeline import parse_assignments
from pivotcore.specs.presets import PRESETS


class TrainForm(forms.Form):
    preset = forms.ChoiceField(choices=[(name, name) for name in PRESETS], initial="default")
    seed = forms.IntegerField(min_value=0, max_value=2**32 - 1, initial=0)
    overrides = forms.CharField(
        required=False,
        max_length=10_000,
        help_text="One KEY=VALUE a line, for the task or a run. Optional.",
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "demos.count=1000\nobject.mass_kg=0.3", "spellcheck": "false"}
        ),
    )

    def clean_overrides(self) -> dict[str, Any]:
        try:
            return parse_assignments(line for line in self.cleaned_data["overrides"].splitlines() if line.strip())
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
