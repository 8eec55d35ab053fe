"""Every public function that takes points and noise, as f(net, x, **noise) -> numbers."""

import numpy as np
import pytest

import gainscale as gs


def targets_for(net, x):
    return np.cos(3 * net(x))


POINTWISE = {
    "expected_response": gs.expected_response,
    "response_variance": gs.response_variance,
    "sample_response": lambda *a, **k: gs.sample_response(*a, **k, samples=8, rng=0).mean,
    "match_moments": lambda *a, **k: gs.match_moments(*a, **k).variance,
}
EVERY = POINTWISE | {
    "jitter_loss": lambda net, x, *a, **k: gs.jitter_loss(net, x, targets_for(net, x), *a, **k),
    "fit": lambda net, x, *a, **k: gs.fit(net, x, targets_for(net, x), *a, max_iter=2, **k).loss,
}
pointwise = pytest.mark.parametrize("function", POINTWISE.values(), ids=POINTWISE)
every_function = pytest.mark.parametrize("function", EVERY.values(), ids=EVERY)
