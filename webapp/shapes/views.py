import io
import zipfile
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from pivotcore.specs.errors import InputError
from pivotcore.specs.scans import MOST_BYTES, MOST_TRIANGLES, NOTABLE_HOLES, SUFFIXES, Measures, size_text
from pivotcore.specs.units import UNITS_M
from webapp.accounts.http import SignedInRequest
from webapp.celery import SHORT_QUEUE
from webapp.paging import page_of
from webapp.runs.fleet import unserved_queues
from webapp.shapes import selectors, services
from webapp.shapes.models import BUSY, Scan, ScanSet, Stage
from webapp.transfers import MAX_UPLOAD_BYTES, attachment

UNIT_FIELD = "unit:"  # then the scan's name
LIMITS = {
    "suffixes": ",".join(SUFFIXES),
    "file_mb": MOST_BYTES // 10**6,
    "upload_mb": MAX_UPLOAD_BYTES // 10**6,
    "triangles": MOST_TRIANGLES,
    "files": services.MOST_SCANS,
}


def set_list(request: SignedInRequest) -> HttpResponse:
    problem = ""
    if request.method == "POST":
        try:
            name, files = request.POST.get("name", ""), request.FILES.getlist("files")
            return redirect(services.create_set(name, files, request.user))
        except InputError as error:
            problem = str(error)
    page = page_of(request, ScanSet.objects.order_by("-pk").prefetch_related("scans"))
    context = {"page": page, "problem": problem, "limits": LIMITS}
    return render(request, "shapes/sets.html", context, status=422 if problem else 200)


def set_page(request: HttpRequest, set_id: int) -> HttpResponse:
    scan_set = get_object_or_404(ScanSet.objects.prefetch_related("scans"), pk=set_id)
    scans = scan_set.scans.all()
    context = {
        "set": scan_set,
        "is_busy": scan_set.stage in BUSY,
        "unserved": scan_set.stage in BUSY and SHORT_QUEUE in unserved_queues(),
        "refused": [scan for scan in scans if scan.stage == Stage.REFUSED],
        "cards": [_card(scan) for scan in scans if scan.stage in (Stage.UNCONFIRMED, Stage.READY)],
        "tasks": selectors.tasks_using(scan_set),
        "limits": LIMITS,
    }
    return render(request, "shapes/set.html", context)


def _card(scan: Scan) -> dict[str, Any]:
    measures = Measures.model_validate(scan.measures)
    chosen, possible = scan.unit or measures.possible_units[0], measures.possible_units
    units = {
        unit: {"metres": metres, "size": size_text(measures.size_m(unit)), "is_possible": unit in possible}
        for unit, metres in UNITS_M.items()
    }
    return {"scan": scan, "units": units, "chosen": chosen, "has_holes": measures.hole_share >= NOTABLE_HOLES}


@require_POST
def add_scans(request: HttpRequest, set_id: int) -> HttpResponse:
    services.add_scans(scan_set := get_object_or_404(ScanSet, pk=set_id), request.FILES.getlist("files"))
    return redirect(scan_set)


@require_POST
def remove_scan(request: SignedInRequest, scan_id: int) -> HttpResponse:
    services.remove_scan(scan := get_object_or_404(Scan, pk=scan_id), request.user)
    return redirect(scan.scan_set)


@require_POST
def confirm_units(request: HttpRequest, set_id: int) -> HttpResponse:
    units = {key.removeprefix(UNIT_FIELD): str(own) for key, own in request.POST.items() if key.startswith(UNIT_FIELD)}
    services.confirm_units(scan_set := get_object_or_404(ScanSet, pk=set_id), units)
    return redirect(scan_set)


@require_POST
def delete_set(request: SignedInRequest, set_id: int) -> HttpResponse:
    services.delete_set(get_object_or_404(ScanSet, pk=set_id), request.user)
    return redirect("shape-sets")


def download_pieces(request: HttpRequest, set_id: int) -> HttpResponse:
    folder = selectors.set_folder(get_object_or_404(ScanSet, pk=set_id).key)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.glob("*/*.stl")):
            archive.write(path, path.relative_to(folder.parent))
    return HttpResponse(content.getvalue(), "application/zip", headers=attachment(f"{folder.name}.zip"))
