from typing import IO, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST
from pydantic import TypeAdapter, ValidationError

from pivotcore.specs.errors import InputError
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.skills import AnyTask, pivoting_only
from pivotcore.specs.task import Task
from webapp.accounts.http import SignedInRequest
from webapp.catalog import checks, services
from webapp.catalog.forms import task_form
from webapp.catalog.models import SavedObject, SavedTask
from webapp.catalog.object_sheet import read_objects
from webapp.catalog.objects import ObjectSpec
from webapp.catalog.task_files import task_as_toml, task_from_toml
from webapp.celery import SHORT_QUEUE
from webapp.paging import page_of
from webapp.runs.fleet import unserved_queues
from webapp.spec_form import SpecForm
from webapp.transfers import attachment, uploaded

NEW_REARRANGE_TASK = RearrangeTask(name="My objects")
NEW_OBJECT = ObjectSpec(name="My box", length_m=0.16, height_m=0.05, width_m=0.08, mass_kg=0.2)
NEW_TASK = NEW_OBJECT.as_task()  # exact, or a typed size would become the low end of a default range
OBJECTS = TypeAdapter(list[ObjectSpec])


def task_list(request: HttpRequest) -> HttpResponse:
    tasks = SavedTask.objects.filter(archived="archived" in request.GET).order_by("-pk")
    return render(request, "catalog/tasks.html", {"page": page_of(request, tasks)})


def edit_task(request: SignedInRequest, task_id: int | None = None, object_id: int | None = None) -> HttpResponse:
    task = None if task_id is None else get_object_or_404(SavedTask, pk=task_id)
    initial = task.spec if task else _new_task(request)
    if object_id is not None:
        initial = get_object_or_404(SavedObject, pk=object_id).spec.as_task()
    form = task_form(initial, request.POST if request.method == "POST" else None)
    if form.spec is None:
        is_blank = task is None and object_id is None
        context = {"noun": "task", "saved": task, "form": form, "initial": initial, "offers_skills": is_blank}
        return render(request, "catalog/edit.html", context, status=422 if form.errors else 200)
    if task is None:
        return redirect(services.create_task(form.spec, request.user))
    services.update_task(task, form.spec)
    return redirect(task)


def _new_task(request: HttpRequest) -> AnyTask:
    skill = request.POST.get("skill") or request.GET.get("skill")
    if meshes := request.GET.get("meshes"):
        return NEW_REARRANGE_TASK.parse(NEW_REARRANGE_TASK.model_dump() | {"object": {"meshes": meshes}})
    return NEW_REARRANGE_TASK if skill == NEW_REARRANGE_TASK.skill else NEW_TASK


@require_POST
def preview(request: HttpRequest, noun: str) -> HttpResponse:
    """The scene and the feasibility of what has been typed so far."""
    form = task_form(_new_task(request), request.POST) if noun == "task" else SpecForm(NEW_OBJECT, request.POST)
    spec = form.spec.as_task() if isinstance(form.spec, ObjectSpec) else form.spec
    return render(request, "catalog/_preview.html", {"form": form, "spec": spec} | _feasibility(spec))


def task_feasibility(request: HttpRequest, task_id: int) -> HttpResponse:
    spec = pivoting_only(get_object_or_404(SavedTask, pk=task_id).spec, "the feasibility check")
    return render(request, "catalog/_feasibility.html", _feasibility(spec))


def _feasibility(spec: AnyTask | None) -> dict[str, object]:
    return {"check": checks.ask(spec), "unserved": SHORT_QUEUE in unserved_queues()} if isinstance(spec, Task) else {}


@require_POST
def upload_task(request: SignedInRequest) -> HttpResponse:
    file = uploaded(request)
    return redirect(services.create_task(task_from_toml(cast(IO[bytes], file), str(file.name)), request.user))


def download_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task = get_object_or_404(SavedTask, pk=task_id)
    filename = f"{slugify(task.name) or 'task'}.toml"
    return HttpResponse(
        task_as_toml(task.spec.model_dump(mode="json")), "application/toml", headers=attachment(filename)
    )


@require_POST
def duplicate_task(request: SignedInRequest, task_id: int) -> HttpResponse:
    return redirect("edit-task", services.duplicate_task(get_object_or_404(SavedTask, pk=task_id), request.user).pk)


@require_POST
def archive_task(request: HttpRequest, task_id: int) -> HttpResponse:
    services.set_archived(task := get_object_or_404(SavedTask, pk=task_id), "restore" not in request.POST)
    return redirect(task)


def object_list(request: HttpRequest) -> HttpResponse:
    objects = SavedObject.objects.filter(archived="archived" in request.GET).order_by("-pk")
    return render(request, "catalog/objects.html", {"page": page_of(request, objects)})


def edit_object(request: HttpRequest, object_id: int | None = None) -> HttpResponse:
    saved = None if object_id is None else get_object_or_404(SavedObject, pk=object_id)
    initial = saved.spec if saved else NEW_OBJECT
    form = SpecForm(initial, request.POST if request.method == "POST" else None)
    if form.spec is None:
        context = {"noun": "object", "saved": saved, "form": form, "initial": initial.as_task()}
        return render(request, "catalog/edit.html", context, status=422 if form.errors else 200)
    services.save_object(form.spec, saved)
    return redirect("objects")


@require_POST
def duplicate_object(request: HttpRequest, object_id: int) -> HttpResponse:
    return redirect(services.duplicate_object(get_object_or_404(SavedObject, pk=object_id)))


@require_POST
def archive_object(request: HttpRequest, object_id: int) -> HttpResponse:
    services.set_archived(get_object_or_404(SavedObject, pk=object_id), "restore" not in request.POST)
    return redirect("objects")


@require_POST
def import_objects(request: HttpRequest) -> HttpResponse:
    """A file gets a preview, which posts its objects back to be saved."""
    if "objects" in request.POST:
        try:
            services.import_objects(OBJECTS.validate_json(request.POST["objects"]))
        except ValidationError:
            raise InputError("objects: the preview was damaged; upload the sheet again") from None
        return redirect("objects")
    file = uploaded(request)
    sheet = read_objects(cast(IO[bytes], file), str(file.name))
    context = {
        "filename": file.name,
        "sheet": sheet,
        "changes": services.preview_import(sheet.objects),
        "as_json": OBJECTS.dump_json(sheet.objects, exclude_none=True).decode(),
    }
    return render(request, "catalog/import.html", context)
