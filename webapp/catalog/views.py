from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from pivotcore.specs.base import InputError
from pivotcore.specs.pipeline import MAX_TASK_BYTES
from pivotcore.specs.task import Task
from webapp.accounts.http import SignedInRequest
from webapp.catalog import services
from webapp.catalog.models import SavedTask
from webapp.catalog.task_files import as_toml, task_from_toml
from webapp.paging import page_of
from webapp.spec_form import SpecForm

NEW_TASK = Task(name="My box")


def task_list(request: HttpRequest, upload_error: str = "") -> HttpResponse:
    context = {"page": page_of(request, SavedTask.objects.order_by("-pk")), "upload_error": upload_error}
    return render(request, "catalog/tasks.html", context, status=422 if upload_error else 200)


def edit_task(request: SignedInRequest, task_id: int | None = None) -> HttpResponse:
    task = None if task_id is None else get_object_or_404(SavedTask, pk=task_id)
    initial = task.spec if task else NEW_TASK
    form = SpecForm(initial, request.POST if request.method == "POST" else None)
    if form.spec is None:
        context = {"task": task, "form": form, "initial": initial}
        return render(request, "catalog/edit.html", context, status=422 if form.errors else 200)
    if task is None:
        return redirect(services.create_task(form.spec, request.user))
    services.update_task(task, form.spec)
    return redirect(task)


@require_POST
def preview_task(request: HttpRequest) -> HttpResponse:
    return render(request, "catalog/_preview.html", {"form": SpecForm(NEW_TASK, request.POST)})


@require_POST
def upload_task(request: SignedInRequest) -> HttpResponse:
    uploads = request.FILES.getlist("file")
    try:
        if not uploads:
            raise InputError("file: choose a TOML file")
        spec = task_from_toml(uploads[0].read(MAX_TASK_BYTES + 1), str(uploads[0].name))
    except InputError as error:
        return task_list(request, upload_error=str(error))
    return redirect(services.create_task(spec, request.user))


def download_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task = get_object_or_404(SavedTask, pk=task_id)
    disposition = content_disposition_header(as_attachment=True, filename=f"{slugify(task.name) or 'task'}.toml")
    return HttpResponse(
        as_toml(task.spec.model_dump(mode="json")), "application/toml", headers={"Content-Disposition": disposition}
    )
