from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from pivotcore.specs.base import Spec
from pivotcore.specs.scans import Drawing, Measures, ObjectFacts
from pivotcore.specs.units import Unit
from webapp.accounts.http import SignedInRequest
from webapp.paging import Window
from webapp.shapes import services, views
from webapp.shapes.models import Scan, ScanSet, Stage

router = Router(tags=["shapes"])


class ScanOut(Schema):
    id: int
    name: str
    filename: str
    stage: Stage
    reason: str = Field(description="Why it was refused")
    measures: Measures | None = Field(description="In the file's own unit, once it has been read")
    unit: str = Field(description="Empty until it is confirmed")
    facts: ObjectFacts | None = Field(description="Once it is ready")


class SetOut(Schema):
    id: int
    name: str
    key: str = Field(description="The value for a task's object.meshes")
    stage: Stage = Field(description="That of the scan that is furthest behind, leaving out refused ones")
    scans: list[ScanOut]


class UnitsIn(Spec):
    units: dict[str, Unit] = Field(description="For each scan that is unconfirmed, by its name")


@router.post("/shapes", response={201: SetOut})
def create_set(request: SignedInRequest, name: Form[str], files: File[list[UploadedFile]]) -> Status[ScanSet]:
    """One STL, OBJ or GLB file for each object. Ask for the set until its stage is no longer `reading`."""
    return Status(201, services.create_set(name, files, request.user))


@router.get("/shapes", response=list[SetOut])
def list_sets(request: HttpRequest, window: Query[Window]) -> QuerySet[ScanSet]:
    return window.of(ScanSet.objects.order_by("-pk").prefetch_related("scans"))


@router.get("/shapes/{int:set_id}", response=SetOut)
def get_set(request: HttpRequest, set_id: int) -> ScanSet:
    return get_object_or_404(ScanSet, pk=set_id)


@router.delete("/shapes/{int:set_id}", response={204: None})
def delete_set(request: SignedInRequest, set_id: int) -> Status[None]:
    """Refused while a task or a run uses it."""
    services.delete_set(get_set(request, set_id), request.user)
    return Status(204, None)


@router.post("/shapes/{int:set_id}/scans", response=SetOut)
def add_scans(request: HttpRequest, set_id: int, files: File[list[UploadedFile]]) -> ScanSet:
    services.add_scans(scan_set := get_set(request, set_id), files)
    return scan_set


@router.post("/shapes/{int:set_id}/confirm", response=SetOut)
def confirm_units(request: HttpRequest, set_id: int, body: UnitsIn) -> ScanSet:
    """After this the set cannot change. Ask for it until its stage is no longer `splitting`."""
    services.confirm_units(scan_set := get_set(request, set_id), body.units)
    return scan_set


@router.get("/shapes/{int:set_id}/pieces.zip")
def download_pieces(request: HttpRequest, set_id: int) -> HttpResponse:
    """The folder that `pivotlab shapes` would write."""
    return views.download_pieces(request, set_id)


@router.delete("/shapes/scans/{int:scan_id}", response={204: None})
def remove_scan(request: SignedInRequest, scan_id: int) -> Status[None]:
    services.remove_scan(get_object_or_404(Scan, pk=scan_id), request.user)
    return Status(204, None)


@router.get("/shapes/scans/{int:scan_id}/drawing", response=Drawing, url_name="scan-drawing")
def get_drawing(request: HttpRequest, scan_id: int) -> HttpResponse:
    try:
        content = get_object_or_404(Scan, pk=scan_id).drawing_path.read_bytes()
    except FileNotFoundError:
        raise Http404 from None
    return HttpResponse(content, "application/json")
