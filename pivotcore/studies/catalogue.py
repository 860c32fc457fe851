"""The studies by name."""

from pivotcore.specs.errors import InputError
from pivotcore.studies.dywa import ablation, friction
from pivotcore.studies.pivoting import estimator, mass_error, progress_terms, rewards, size_error
from pivotcore.studies.study import Study

_MODULES = rewards, progress_terms, mass_error, size_error, estimator, ablation, friction
STUDIES: dict[str, Study] = {module.STUDY.name: module.STUDY for module in _MODULES}


def study_named(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(f"name: {name!r:.60} is not one of {', '.join(STUDIES)}")
    return STUDIES[name]
