"""Sampling and moment matching."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import gainscale as gs

RNG = np.random.default_rng(0)
W, THETA, V = RNG.normal(size=(4, 2)), RNG.normal(size=4), RNG.normal(size=(2, 4))
X, ROOT = RNG.normal(size=(6, 2)), np.array([[0.5, 0.0], [-0.4, 0.2]])
NET = gs.Network.shallow(W, THETA, V)


@pytest.mark.parametrize("samples", [500, 100_000])
def test_sampling_matches_quadrature(samples):
    found = gs.sample_response(NET, X, cov=ROOT @ ROOT.T, samples=samples, rng=1)
    mean = reference.mean("gcdf", W, THETA, V, X, ROOT)
    variance = [np.diag(reference.covariance("gcdf", W, THETA, V, x, ROOT)) for x in X]
    assert (np.abs(found.mean - mean) < 4.5 * found.standard_error).all()
    assert_allclose(found.variance, variance, rtol=12 / np.sqrt(samples))
    assert_allclose(found.standard_error**2 * samples, found.variance)


def test_blocks_merge_to_the_plain_mean_and_variance():
    y = NET(X[0] + 1e-8 * np.random.default_rng(2).standard_normal((30_000, 2)))
    found = gs.sample_response(NET, X[0], 1e-8, samples=30_000, rng=2)
    assert_allclose(found.mean, y.mean(axis=0), rtol=1e-12)
    assert_allclose(found.variance, y.var(axis=0, ddof=1), rtol=1e-6)


def test_points_get_independent_noise_and_a_seed_repeats():
    first, second = (gs.sample_response(NET, np.zeros((9, 2)), 0.5, 10, 3).mean for _ in range(2))
    assert_array_equal(first, second)
    assert len(np.unique(first[:, 0])) == 9


@pytest.mark.parametrize("name", reference.FUNCTIONS)
def test_a_chain_of_single_units_follows_the_gaussian_rule(name):
    """With one unit a layer, moment matching is two quadratures, one after the other."""
    net = gs.Network([gs.Layer([[2.0]], [0.1], name), gs.Layer([[-1.5]], [0.4], name)])
    mu, s = 2 * 0.3 + 0.1, np.array([2 * 0.5])
    for weight, bias in (-1.5, 0.4), (1.0, 0.0):
        spread = np.sqrt(reference.pair_covariance(name, mu, mu, s, s))
        mu, s = weight * reference.unit_mean(name, mu, s[0]) + bias, np.abs([weight * spread])
    found = gs.match_moments(net, 0.3, 0.5)
    assert_allclose([found.mean, found.variance], [mu, s[0] ** 2], rtol=0, atol=1e-10)
    assert found.covariance.shape == (1, 1)


@pytest.mark.parametrize(("name", "x", "sigma"), [("tanh", 0.0, 0.0), ("relu", -3.0, 0.1)])
def test_a_constant_unit_does_not_tip_a_step(name, x, sigma):
    net = gs.Network([gs.Layer([[1]], [0], name), gs.Layer([[1]], [0], "step")])
    found = gs.match_moments(net, x, sigma)
    assert (found.mean, found.variance) == (0.5, 0.0)


def deep_network(name):
    rng, sizes = np.random.default_rng(4), [6, 30, 30, 30, 2]
    return gs.Network(
        gs.Layer(rng.normal(size=(n, m)) / np.sqrt(m), rng.normal(size=n) / 3, activation)
        for m, n, activation in zip(sizes, sizes[1:], [name] * 3 + ["logistic"], strict=False)
    )


@pytest.mark.parametrize("name", ["gcdf", "logistic", "tanh", "relu", "gelu"])
def test_deep_networks_are_closer_to_sampling_than_linearisation_is(name):
    net, rng = deep_network(name), np.random.default_rng(5)
    x, sigma = rng.normal(size=(3, 6)), rng.uniform(0.1, 0.4, size=(3, 6))
    y, found = net(x + sigma * rng.normal(size=(40_000, 3, 6))), gs.match_moments(net, x, sigma)
    assert (np.abs(found.mean - y.mean(axis=0)) < 0.05 * y.std(axis=0)).all()
    sampled, tangent = [np.cov(y[:, i].T) for i in range(3)], jacobian(net, x) * sigma[:, None]
    error = np.linalg.norm(found.covariance - sampled)
    assert error < np.linalg.norm(tangent @ tangent.mT - sampled)
    assert (np.linalg.eigvalsh(found.covariance) > 0).all()


def jacobian(net, x):
    return np.stack([(net(x + h) - net(x - h)) / 2e-5 for h in 1e-5 * np.eye(6)], axis=-1)


@pytest.mark.parametrize("name", reference.FUNCTIONS)
def test_faint_noise_in_a_deep_network_is_linearisation(name):
    net, x = deep_network(name), np.random.default_rng(6).normal(size=(4, 6))
    slope = jacobian(net, x)
    for sigma in 0.0, 1e-8:
        found = gs.match_moments(net, x, sigma)
        assert_allclose(found.mean, net(x), atol=1e-12)
        assert_allclose(found.covariance, sigma**2 * slope @ slope.mT, rtol=1e-4, atol=1e-40)
