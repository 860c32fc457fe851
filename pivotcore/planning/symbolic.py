"""Translate a Pyomo model to CasADi once, so that each solve only evaluates compiled functions of its parameters."""

import math
import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import casadi
import numpy as np
import pyomo.core as pyo
from numpy.typing import ArrayLike
from pyomo.core.expr import numeric_expr

from pivotcore.trials.interfaces import Floats

Values = Mapping[str, ArrayLike]
"""Values of Pyomo components by name; each broadcasts to its component's shape."""

_OPERATORS = (
    (numeric_expr.SumExpression, operator.add),
    (numeric_expr.ProductExpression, operator.mul),
    (numeric_expr.DivisionExpression, operator.truediv),
    (numeric_expr.PowExpression, operator.pow),
    (numeric_expr.MaxExpression, casadi.fmax),
    (numeric_expr.MinExpression, casadi.fmin),
)


class Layout:
    """Where each Pyomo component of one type, indexed by ranges, lies in a flat vector."""

    def __init__(self, model: Any, component_type: Any) -> None:
        self.entries: list[Any] = []
        self._places: dict[str, tuple[slice, tuple[int, ...]]] = {}
        for component in model.component_objects(component_type):
            shape = tuple(map(len, component.index_set().subsets())) if component.is_indexed() else ()
            start = len(self.entries)
            self.entries += [component[index] for index in component.index_set()]
            self._places[component.name] = (slice(start, len(self.entries)), shape)

    def split(self, vector: Floats) -> dict[str, Floats]:
        return {name: vector[place].reshape(shape) for name, (place, shape) in self._places.items()}

    def join(self, values: Values) -> Floats:
        """Components that are not named are zero."""
        vector = np.zeros(len(self.entries))
        views = self.split(vector)
        for name, value in values.items():
            views[name][...] = value
        return vector


class Translation:
    """The model as: minimise f(x, p) with bounds on x and g(x, p) that depend only on p."""

    def __init__(self, model: Any) -> None:
        self.variables = Layout(model, pyo.Var)
        self.parameters = Layout(model, pyo.Param)
        self.x = casadi.SX.sym("x", len(self.variables.entries))
        self.p = casadi.SX.sym("p", len(self.parameters.entries))
        leaves = zip(
            self.variables.entries + self.parameters.entries,
            casadi.vertsplit(self.x) + casadi.vertsplit(self.p),
            strict=True,
        )
        self._leaves = {id(entry): symbol for entry, symbol in leaves}

        rows = [row.to_bounded_expression() for row in model.component_data_objects(pyo.Constraint)]
        self.f = casadi.SX(self._walk(next(model.component_data_objects(pyo.Objective)).expr))
        self.g = self._column([body for _, body, _ in rows])
        self.bounds = {
            "lbx": self._column([entry.lower for entry in self.variables.entries], -math.inf),
            "ubx": self._column([entry.upper for entry in self.variables.entries], math.inf),
            "lbg": self._column([lower for lower, _, _ in rows], -math.inf),
            "ubg": self._column([upper for _, _, upper in rows], math.inf),
        }

    def _column(self, nodes: list[Any], missing: float = 0.0) -> Any:
        return casadi.vcat([casadi.SX(missing if node is None else self._walk(node)) for node in nodes])

    def _walk(self, node: Any) -> Any:
        if isinstance(node, int | float):
            return node
        if (symbol := self._leaves.get(id(node))) is not None:
            return symbol
        if not node.is_expression_type():
            return pyo.value(node)
        operands = [self._walk(operand) for operand in node.args]
        for kind, combine in _OPERATORS:
            if isinstance(node, kind):
                return reduce(combine, operands)
        if isinstance(node, numeric_expr.NegationExpression):
            return -operands[0]
        if isinstance(node, numeric_expr.UnaryFunctionExpression):
            return getattr(casadi, node.getname())(operands[0])
        raise TypeError(f"no CasADi form for Pyomo's {type(node).__name__}")


class Call:
    """A CasADi function that reads and writes numpy memory, which saves converting every vector on every solve."""

    def __init__(self, function: Any) -> None:
        self._buffer, self._run = function.buffer()
        self._inputs = {name: np.zeros(function.nnz_in(name)) for name in function.name_in()}
        self._outputs = {name: np.zeros(function.nnz_out(name)) for name in function.name_out()}
        for number, array in enumerate(self._inputs.values()):
            self._buffer.set_arg(number, array.data)
        for number, array in enumerate(self._outputs.values()):
            self._buffer.set_res(number, array.data)

    def __call__(self, **inputs: ArrayLike) -> dict[str, Floats]:
        for name, array in self._inputs.items():
            array[:] = inputs.get(name, 0.0)
        self._run()
        return {name: array.copy() for name, array in self._outputs.items()}

    def stats(self) -> dict[str, Any]:
        return dict(self._buffer.stats())


def of_parameters(translation: Translation, outputs: Mapping[str, Any]) -> Call:
    """The model's bounds and `outputs`, as a function of `p`."""
    named = {**translation.bounds, **outputs}
    return Call(casadi.Function("of_parameters", [translation.p], list(named.values()), ["p"], list(named)))
