"""Settings of a `teacher` run."""

from pivotcore.specs.configs.base import RunConfig


class TeacherConfig(RunConfig):
    pass
