"""The studies by name."""

from pivotcore.specs.base import InputError
from pivotcore.studies.pivoting import estimator, mass_error, progress_terms, rewards, size_error
from pivotcore.studies.study import Study

_ALL = (rewards.STUDY, progress_terms.STUDY, mass_error.STUDY, size_error.STUDY, estimator.STUDY)
STUDIES = {study.name: study for study in _ALL}


def study_named(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(f"name: {name!r:.60} is not one of {', '.join(STUDIES)}")
    return STUDIES[name]
