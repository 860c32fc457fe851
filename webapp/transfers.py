"""Uploads, downloads, and their limits."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from pivotcore.specs.errors import InputError

MAX_BODY_BYTES = 2_000_000
MAX_UPLOAD_BYTES = 200_000_000  # of a run's archive, or of scans
UPLOAD_PATHS = ("/runs/import", "/shapes", "/scans")
BLOCK_BYTES = 1 << 20

Application = Callable[[Any, Any, Any], Awaitable[None]]


def with_body_limit(application: Application) -> Application:
    """Refuse by the stated length, as Django would first store the whole body, whoever sent it."""

    async def limited(scope: Mapping[str, Any], receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        limit = MAX_UPLOAD_BYTES if scope["path"].endswith(UPLOAD_PATHS) else MAX_BODY_BYTES
        if b"transfer-encoding" not in headers and int(headers.get(b"content-length", 0)) <= limit:
            await application(scope, receive, send)
            return
        await send({"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]})
        message = f'{{"detail": "A request to this address states its length and holds at most {limit:,} bytes."}}'
        await send({"type": "http.response.body", "body": message.encode()})

    return limited


def uploaded(request: HttpRequest) -> "UploadedFile[bytes]":
    if files := request.FILES.getlist("file"):
        return files[0]
    raise InputError("file: choose a file")


def attachment(filename: str) -> dict[str, str]:
    return {"Content-Disposition": str(content_disposition_header(as_attachment=True, filename=filename))}


def file_download(path: Path, filename: str) -> StreamingHttpResponse:
    """Under ASGI, Django's FileResponse would hold the whole file in memory."""
    if not path.is_file():
        raise Http404

    async def blocks() -> AsyncIterator[bytes]:
        with path.open("rb") as file:
            while block := await asyncio.to_thread(file.read, BLOCK_BYTES):
                yield block

    return StreamingHttpResponse(blocks(), "application/octet-stream", headers=attachment(filename))


def csv_download(rows: Iterable[Iterable[object]], filename: str) -> HttpResponse:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return HttpResponse(text.getvalue().encode("utf-8-sig"), "text/csv; charset=utf-8", headers=attachment(filename))


def _inert(cell: object) -> object:
    """Spreadsheets would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
