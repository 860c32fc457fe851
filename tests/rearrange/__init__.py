import pivotcore.simulation  # noqa: F401  Before any test imports MuJoCo, as those of cells render
