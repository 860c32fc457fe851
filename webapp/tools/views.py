from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import TOOLS
from webapp.accounts.http import SignedInRequest
from webapp.runs.models import Run
from webapp.spec_form import SpecForm
from webapp.tools import services


def start_tool(request: SignedInRequest, run_id: int, kind: str) -> HttpResponse:
    source = get_object_or_404(Run, pk=run_id)
    if kind not in services.tools_for(source):
        raise Http404
    initial = TOOLS[kind].config.parse({} if source.is_trial else {"controller": source.kind})
    form = SpecForm(initial, request.POST if request.method == "POST" else None)
    problem = form.errors.get("", "")
    if form.spec:
        try:
            return redirect(services.start_tool(source, request.user, kind, form.spec.model_dump()))
        except InputError as error:
            problem = str(error)
    context = {"source": source, "kind": TOOLS[kind], "form": form, "problem": problem}
    context["trials"] = services.series_with(source) if source.is_trial else []
    return render(request, "tools/start.html", context, status=422 if problem or form.errors else 200)


@require_POST
def task_from_fit(request: SignedInRequest, run_id: int) -> HttpResponse:
    return redirect(services.task_from_fit(get_object_or_404(Run, pk=run_id), request.user))
