"""Solve a translated Pyomo model for given parameters: Ipopt for an NLP, HiGHS for a MILP."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import casadi
import highspy
import numpy as np
import pyomo.core as pyo

from pivotcore.planning.symbolic import Call, Translation, Values, of_parameters
from pivotcore.trials.interfaces import Floats

# Limits count iterations and nodes, never seconds, so that a result does not depend on the machine's load.
IPOPT_OPTIONS = {
    "print_level": 0,
    "sb": "yes",
    "max_iter": 200,
    "tol": 1e-6,
    "constr_viol_tol": 1e-7,
    "mumps_permuting_scaling": 0,
    "mumps_scaling": 0,
    "mumps_pivot_order": 0,
    "min_refinement_steps": 0,
}
IPOPT_WARM_OPTIONS = {
    "mu_init": 1e-5,
    "warm_start_init_point": "yes",
    "warm_start_bound_push": 1e-5,
    "warm_start_slack_bound_push": 1e-5,
    "warm_start_mult_bound_push": 1e-5,
}
CASADI_OPTIONS: dict[str, Any] = {"print_time": False, "calc_lam_p": False, "no_nlp_grad": True}
HIGHS_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",
    "mip_heuristic_run_feasibility_jump": False,
    "mip_max_improving_sols": 1,  # equation 7 asks for any feasible point
    "mip_max_nodes": 500,
}


@dataclass(frozen=True)
class Solution:
    """A result, or a place to start from. A start without multipliers is only a guess."""

    values: dict[str, Floats]
    multipliers: dict[str, Floats] = field(default_factory=dict)


class Program(Protocol):
    def solve(self, parameters: Values, start: Solution | None = None) -> Solution | None:
        """None means that the solver found no feasible point."""


Builder = Callable[[], Any]
"""Builds a Pyomo model whose data are mutable parameters."""


def parameter(*indices: range) -> Any:
    return pyo.Param(*indices, mutable=True, initialize=0.0, within=pyo.Reals)


class NonlinearProgram:
    def __init__(self, build: Builder) -> None:
        self._model = Translation(build())
        self._bounds = of_parameters(self._model, {})
        self._cold, self._warm = self._ipopt({}), self._ipopt(IPOPT_WARM_OPTIONS)

    def _ipopt(self, options: dict[str, Any]) -> Call:
        problem = {name: getattr(self._model, name) for name in ("x", "p", "f", "g")}
        settings: dict[str, Any] = {**CASADI_OPTIONS, "ipopt": IPOPT_OPTIONS | options}
        return Call(casadi.nlpsol("ipopt", "ipopt", problem, settings))

    def solve(self, parameters: Values, start: Solution | None = None) -> Solution | None:
        start = start or Solution({})
        p = self._model.parameters.join(parameters)
        ipopt = self._warm if start.multipliers else self._cold
        result = ipopt(x0=self._model.variables.join(start.values), p=p, **self._bounds(p=p), **start.multipliers)
        if not ipopt.stats()["success"]:
            return None
        multipliers = {"lam_x0": result["lam_x"], "lam_g0": result["lam_g"]}
        return Solution(self._model.variables.split(result["x"]), multipliers)


class MixedIntegerProgram:
    def __init__(self, build: Builder) -> None:
        self._model = model = Translation(build())
        matrix = casadi.jacobian(model.g, model.x)
        offset = casadi.substitute(model.g, model.x, casadi.SX.zeros(model.x.shape))
        cost = casadi.densify(casadi.gradient(model.f, model.x))
        self._data = of_parameters(model, {"matrix": matrix, "offset": casadi.densify(offset), "cost": cost})
        self._column_starts = np.array(matrix.sparsity().colind(), np.int32)
        self._rows = np.array(matrix.sparsity().row(), np.int32)
        self._is_integer = np.array([entry.is_integer() for entry in model.variables.entries])

    def solve(self, parameters: Values, start: Solution | None = None) -> Solution | None:
        """With a start, keep its integers and solve only the LP that is left."""
        data = self._data(p=self._model.parameters.join(parameters))
        lower, upper, integer = data["lbx"], data["ubx"], self._is_integer
        if start is not None:
            kept = self._model.variables.join(start.values).round()[integer]
            if np.any(kept > upper[integer]):
                return None
            lower[integer] = upper[integer] = kept
            integer = np.zeros_like(integer)
        highs: Any = highspy.Highs()
        for name, value in HIGHS_OPTIONS.items():
            highs.setOptionValue(name, value)
        sizes = (len(lower), len(data["offset"]), len(self._rows))
        form = (int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize), 0.0)
        rows = (data["lbg"] - data["offset"], data["ubg"] - data["offset"])
        matrix = (self._column_starts, self._rows, data["matrix"])
        highs.passModel(*sizes, *form, data["cost"], lower, upper, *rows, *matrix, integer.astype(np.int32))
        highs.run()
        if highs.getInfo().primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
            return None
        return Solution(self._model.variables.split(np.array(highs.getSolution().col_value)))
