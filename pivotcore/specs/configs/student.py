"""Settings of a `student` run."""

from pivotcore.specs.configs.base import RunConfig


class StudentConfig(RunConfig):
    pass
