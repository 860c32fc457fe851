"""Opening a cell of any skill. Each skill's code loads only when it is needed."""

from typing import Any

from pivotcore.specs.console import AnySetup, Setup
from pivotcore.trials.base_operating import BaseOperating


def open_cell(setup: AnySetup, with_controller: bool = True) -> BaseOperating[Any]:
    """That moves nothing. Close what it returns."""
    from pivotcore.trials.operating import Operating
    from pivotcore.trials.rig import Rig

    assert isinstance(setup, Setup)
    return Operating(Rig(setup, with_controller))
