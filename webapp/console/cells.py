"""Adding and changing cells."""

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction

from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import BUILT_IN_CELLS, AnyCell
from webapp.accounts.models import User
from webapp.console import sessions
from webapp.console.models import LogEntry, SavedCell


def add_simulated_cells() -> None:
    """Those of each skill that has no cell yet."""
    served = {type(cell.spec) for cell in SavedCell.objects.all()}
    for name, spec in BUILT_IN_CELLS.items():
        if type(spec) not in served:
            SavedCell.objects.get_or_create(name=name, defaults={"values": spec.model_dump(mode="json")})


def save_cell(spec: AnyCell, user: User, cell: SavedCell | None = None) -> SavedCell:
    if not user.is_operator:
        raise PermissionDenied("A cell holds a robot's limits, so only an operator can change one.")
    cell = cell or SavedCell()
    try:
        with transaction.atomic():
            if cell.pk and sessions.current(cell):
                raise InputError(f"{cell} is in use, with the limits that it had. Disconnect it first.")
            cell.name, cell.values = spec.name, spec.model_dump(mode="json")
            cell.save()
            LogEntry.objects.create(cell=cell, action="set-up", by=user.username)
    except IntegrityError:
        raise InputError(f"name: there is a cell called {spec.name} already") from None
    return cell
