"""The logistic function under noise: by quadrature while that is mild, and else as a mixture."""

from functools import lru_cache
from itertools import islice
from math import ceil, pi, sqrt

import numpy as np
from scipy.linalg import hessenberg

from .arrays import Array, blocks
from .gaussian import hermite_functions


def logistic_mixture(terms: int = 18) -> tuple[Array, Array]:
    """Weights and blurs with logistic(z) = Σ weight · Φ(z / blur), to 1e-14 at 18 terms.

    The logistic is the mean of Φ(z / 2K) over Kolmogorov's distribution of K. This is Gauss's
    rule for that distribution in the variable (K² + 0.3)^(-1/2), which needs a quarter fewer
    terms than log K does.
    """
    k = np.geomspace(0.15, 7.0, 100)
    n = np.arange(1, 60)[:, None]
    density = 8 * k * np.sum((-1.0) ** (n - 1) * n**2 * np.exp(-2 * (n * k) ** 2), axis=0)
    mass = np.maximum(density * k, 0.0)

    # Reducing this bordered matrix gives the recurrence of the orthogonal polynomials.
    bordered = np.diag(np.r_[1.0, (k * k + 0.3) ** -0.5])
    bordered[0, 1:] = bordered[1:, 0] = np.sqrt(mass / mass.sum())
    nodes, vectors = np.linalg.eigh(hessenberg(bordered)[1 : terms + 1, 1 : terms + 1])
    return vectors[0] ** 2, 2 * np.sqrt(nodes**-2 - 0.3)


def suits_quadrature(s: Array, terms: int) -> bool:
    """The nodes grow with s, and the mixture's work with the terms."""
    return bool(s.max() <= min(6 + 2 * terms, 32))


def logistic_moments(mu: Array, s: Array, terms: int, height: float) -> Array:
    """The mean of height · logistic(μ + s e) and then its Hermite coefficients, stacked.

    The exponential factors, so a node costs a product and a quotient. The coefficients come from
    the slope, which keeps their digits under faint noise.
    """
    # The trapezoid rule converges at a rate set by the distance to the logistic's pole.
    distance = pi / max(float(s.max()), pi / 8)
    nodes, rule = _trapezoid_rule(ceil(33 / distance + distance / 2 + 1.5 * sqrt(terms)), terms)
    rule = height * rule
    odds = np.exp(-mu.clip(-340, 340))
    result = np.empty((terms + 1, *mu.shape))
    flat = result.reshape(terms + 1, -1)
    for rows in blocks(len(mu), mu.shape[1] * len(nodes) // 4):
        part = slice(rows.start * mu.shape[1], rows.stop * mu.shape[1])
        ratio = (odds[rows] * np.exp(nodes[:, None, None] * -s[rows])).reshape(len(nodes), -1)
        value = np.add(ratio, 1, out=None if terms else ratio)
        np.reciprocal(value, out=value)
        np.matmul(rule[0], value, out=flat[0, part])
        if terms:
            ratio *= value
            ratio *= value
            np.matmul(rule[1:], ratio, out=flat[1:, part])
    result[1:] *= s
    return result


@lru_cache(maxsize=16)
def _trapezoid_rule(frequency: int, terms: int) -> tuple[Array, Array]:
    """Nodes e, and weights for E g(e) followed by those for E g′(e) Heₙ₋₁(e) / √n!."""
    step = 2 * pi / frequency
    last = ceil(min(7.8 + terms / 4, 10.5) / step)
    nodes, one = np.linspace(-last * step, last * step, 2 * last + 1), np.ones(1)
    rows = list(islice(hermite_functions(-nodes, one, step * one, shift=1), max(terms, 1)))
    return nodes, np.array(rows[:1] + rows[:terms])
