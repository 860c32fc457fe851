"""The warm process of the short-work queue. It reads a task on each line, and answers with a line of JSON."""

import json
import os
import sys

from pivotcore.planning.feasibility import check_feasibility
from pivotcore.specs.task import Task


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # solvers print
    for line in sys.stdin:  # ends when the worker does, however it ends
        try:
            answer = {"result": check_feasibility(Task.model_validate_json(line)).model_dump(mode="json")}
            print(json.dumps(answer), file=answers)
        except Exception as error:
            print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=answers)


if __name__ == "__main__":
    main()
