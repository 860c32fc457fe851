"""Opening a cell of any skill. Each skill's code loads only when it is needed."""

from typing import Any

from pivotcore.specs.console import AnySetup, Check, PandaSetup
from pivotcore.trials.base_operating import BaseOperating
from pivotcore.trials.base_rig import BaseRig


def open_cell(setup: AnySetup, with_controller: bool = True) -> BaseOperating[Any]:
    """That moves nothing. Close what it returns."""
    if isinstance(setup, PandaSetup):
        from pivotcore.rearrange.cell.operating import PandaOperating
        from pivotcore.rearrange.cell.rig import PandaRig

        return _operated(PandaOperating, PandaRig(setup, with_controller))

    from pivotcore.trials.operating import Operating
    from pivotcore.trials.rig import Rig

    return _operated(Operating, Rig(setup, with_controller))


def fitness_of(setup: AnySetup) -> list[Check]:
    """What can be checked before the cell is opened."""
    from pivotcore.rearrange.cell import fitness as rearranging
    from pivotcore.trials import fitness as pivoting

    return (
        rearranging.fitness_checks(setup, None)
        if isinstance(setup, PandaSetup)
        else pivoting.fitness_checks(setup, None)
    )


def _operated(operating: type[BaseOperating[Any]], rig: BaseRig[Any]) -> BaseOperating[Any]:
    try:
        return operating(rig)
    except BaseException:
        rig.close()
        raise
