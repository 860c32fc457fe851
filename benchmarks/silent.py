"""A reporter for runs that nobody watches."""

from collections.abc import Mapping


class Silent:
    def progress(self, done: int, total: int) -> None:
        pass

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        pass
