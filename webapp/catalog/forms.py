"""The form of a task of any skill."""

from django.http import QueryDict

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import MESHES_KEY
from pivotcore.specs.skills import AnyTask
from webapp.catalog.services import check_meshes
from webapp.shapes.selectors import set_choices
from webapp.spec_form import SpecForm

GENERATED = "Generated shapes"


def task_form(initial: AnyTask, posted: QueryDict | None = None) -> SpecForm[AnyTask]:
    """Where a task file names a folder of meshes, this offers the uploaded sets."""
    form = SpecForm(initial, posted)
    if meshes := next((field for field in form.fields if field.key == MESHES_KEY), None):
        meshes.offer({"": GENERATED, **dict(set_choices())})
        meshes.help = "Or a set of scans, uploaded under Shapes"
        try:
            if form.spec:
                check_meshes(form.spec.model_dump())
        except InputError as error:
            form.spec = None
            form.errors[MESHES_KEY] = meshes.error = str(error).removeprefix(f"{MESHES_KEY}: ")
    return form
