"""A quasi-static planner of single contacts, which suggests each command. Teachers and students learn to correct it.

Its constants were set on generated shapes, many by evolution strategies. The kernels are plain loops
for numba, and write a vector in a plane as a complex number.
"""
