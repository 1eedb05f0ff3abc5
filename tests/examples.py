"""Each built-in family with a point, and a field that is generic at it."""

import numpy as np
import sympy as sp

import paperlib as pl

EXAMPLES = {
    "bernoulli": (pl.families.bernoulli(), [0.3]),
    "multinomial": (pl.families.multinomial(4), [0.2, 0.3, 0.1]),
    "poisson": (pl.families.poisson(), [2.0]),
    "exponential": (pl.families.exponential(), [1.5]),
    "normal": (pl.families.normal(), [0.4, 1.3]),
    "normal_mean": (pl.families.normal_mean(3), [0.5, 0.2, 1.0]),
    "gamma": (pl.families.gamma(), [3.0, 1.5]),
    "cauchy": (pl.families.cauchy(), [0.5, 2.0]),
    "curved_normal": (pl.families.curved_normal(), [1.5]),
}


def create_generic_field(model, weights=(1, 2, 3)):
    a, b, c = weights
    coords = model.coords
    return [
        (a + b * coords[i - 1] - c * coords[i] ** 2) * coords[i] / sp.Integer(i + 3)
        for i in range(len(coords))
    ]


def list_nearby_points(point, count=4):
    return point * np.random.default_rng(0).uniform(0.7, 1.2, (count, len(point)))
