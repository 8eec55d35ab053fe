"""The exact covariance of the outputs of one noisy hidden layer."""

import numpy as np

from .activations import ACTIVATIONS, Activation, Smoothed
from .arrays import ROOM, Array, blocks
from .inputs import Points
from .network import Layer
from .noise import Noise
from .pairs import Pairs, split_pairs
from .threads import WIDE, fill

MAX_UNITS = 10_000  # a table with an entry for each pair then takes 0.8 GB


def require_width(stages: tuple[Layer, ...]) -> None:
    if (units := max(len(stage.bias) for stage in stages)) > MAX_UNITS:
        raise ValueError(
            f"net may have at most {MAX_UNITS:,} units a layer for a variance or a loss, "
            f"got {units:,}; sample_response takes any width"
        )


def with_linear_output(stages: tuple[Layer, ...]) -> tuple[Layer, ...]:
    if stages[-1].activation == "identity":
        return stages
    outputs = len(stages[-1].bias)
    return *stages, Layer(np.eye(outputs), np.zeros(outputs))


def output_covariance(
    stages: tuple[Layer, ...], points: Points, noise: Noise, *, full: bool
) -> Array:
    """(points, M, M) if `full`, else its diagonal, for at most one hidden layer."""
    require_width(stages)
    stages, count = with_linear_output(stages), len(points.rows)
    first, v = stages[0], stages[-1].weight
    shape = (count, len(v), len(v)) if full else (count, len(v))
    if not noise.shared or not count:
        result = np.empty(shape)
        for row in (slice(i, i + 1) for i in range(count)):
            one = points._replace(rows=points.rows[row])
            result[row] = output_covariance(stages, one, noise.at(row), full=full)
        return result
    loadings = noise.loadings(first.weight)[0]
    if len(stages) == 1:
        return np.full(shape, loadings @ loadings.T if full else np.sum(loadings**2, axis=1))

    g, units = ACTIVATIONS[first.activation], len(first.bias)
    pairs = split_pairs(g, loadings, count)

    def project(block: slice) -> Array:
        total = _project(g, first.affine(points.columns(block)), pairs, v, full)
        return symmetrised(total) if full else np.maximum(total, 0.0)

    # Quadrature holds every term of the series at once, where a recurrence holds three.
    held = len(g.weights) + pairs.terms if g.logistic_gain else 1
    width = max(units * max(held // 12, 2 * len(v)), first.weight.shape[1] // 4)
    pieces = blocks(count, width, min(max(units, 32), 256), room=max(ROOM // 4, units**2 // 2))
    return fill(shape, project, pieces, threads_from=2 if units < WIDE else np.inf)


def symmetrised(covariance: Array) -> Array:
    """The symmetric part, with no negative variance: opposite units can cancel to below zero."""
    result = (covariance + covariance.mT) / 2
    variance = np.einsum("pmm->pm", result)
    np.maximum(variance, 0.0, out=variance)
    return result


def _project(activation: Activation, mu: Array, pairs: Pairs, v: Array, full: bool) -> Array:
    """v C vᵀ up to symmetry, with `mu` as (K, points). C itself is never built."""
    subscripts = "ak,bkp->pab" if full else "mk,mkp->pm"
    columns, s = v[:, :, None], pairs.s

    units = Smoothed(activation, mu, s, max(pairs.terms, 1))
    product = units.variance * columns
    if pairs.terms:
        _add_series(product, units, pairs, columns)
    total: Array = np.einsum(subscripts, v, product)

    for block in blocks(len(pairs.j), mu.shape[1] * len(v)):
        j, k = pairs.j[block], pairs.k[block]
        values = activation.covariance(mu[j], mu[k], s[j], s[k], pairs.r[block], pairs.gap[block])
        total += np.einsum(subscripts, 2 * v[:, j], values * columns[:, k])
    return total


def _add_series(product: Array, units: Smoothed, pairs: Pairs, columns: Array) -> None:
    """Add the series' share of C vᵀ: a matrix product for each term, over all points at once."""
    power, term, weighted = 2 * pairs.series, np.empty_like(product), np.empty_like(product)
    band = max(16, len(power) // 8, 2048 // product.shape[-1])
    for coefficient in units.hermite():
        np.multiply(coefficient, columns, out=weighted)
        for top in range(0, len(power), band):  # by bands, to skip the empty lower triangle
            rows = slice(top, top + band)
            np.matmul(power[rows, top:], weighted[:, top:], out=term[:, rows])
        term *= coefficient
        product += term
        power *= pairs.series
