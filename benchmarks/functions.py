"""Each public function against its baseline, for each activation and shape.

A cell gives how many times faster gainscale is, and in brackets its error.
"""

import copy
import time
import warnings
from functools import partial
from importlib.util import find_spec

import baselines
import numpy as np
from measure import problem, rms, seconds
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

import gainscale as gs

# points, inputs, units, weight spread, sigma
SHAPES = {
    "small": (40, 3, 9, 1.5, 0.25),
    "sharp": (900, 3, 32, 5.0, 0.25),
    "long": (30_000, 8, 36, 0.7, 0.3),
    "wide": (350, 250, 200, 0.1, 0.25),
}


def table(cell, names=tuple(baselines.FUNCTIONS)):
    yield "", *SHAPES
    for name in names:
        results = (cell(name, *problem(*shape), sigma) for *shape, sigma in SHAPES.values())
        yield (
            name,
            *(
                f"{ratio:.{2 if ratio < 1 else 1 if ratio < 100 else 0}f} ({error})"
                for ratio, error in results
            ),
        )


def race(ours, baseline, x):
    """The speed ratio and the largest difference, for two functions of the points.

    A baseline that would take seconds is timed on a share of the points, and scaled up.
    """
    start = time.perf_counter()
    baseline(x[:20])
    share = x[: max(100, int(0.5 * 20 / (time.perf_counter() - start)))]
    slow, fast = seconds(partial(baseline, share), partial(ours, x))
    difference = np.abs(ours(x)[: len(share)] - baseline(share)).max()
    return slow * len(x) / len(share) / fast, f"{difference:.0e}"


def clean():
    def cell(name, w, theta, v, x, sigma):
        net = gs.Network.shallow(w, theta, v, name)
        return race(net, partial(baselines.clean_pass, name, w, theta, v), x)

    return table(cell)


def _exact(function, method):
    def cell(name, w, theta, v, x, sigma):
        ours = partial(function, gs.Network.shallow(w, theta, v, name), sigma=sigma)
        return race(ours, method(name, w, theta, v, sigma, probe=x[:6]), x)

    return table(cell)


def expected_response():
    return _exact(gs.expected_response, baselines.mean_method)


def response_variance():
    return _exact(gs.response_variance, baselines.variance_method)


def jitter_loss():
    def cell(name, w, theta, v, x, sigma):
        arguments = name, w, theta, v, sigma, x[:6]
        mean, variance = baselines.mean_method(*arguments), baselines.variance_method(*arguments)
        ours = partial(gs.jitter_loss, gs.Network.shallow(w, theta, v, name), sigma=sigma)

        def losses(x):
            return (mean(x) - x[:, 0]) ** 2 + variance(x)

        ratio, _ = race(lambda x: np.array([ours(x, x[:, 0])]), losses, x)
        return ratio, f"{abs(ours(x[:100], x[:100, 0]) - losses(x[:100]).mean()):.0e}"

    return table(cell)


def scale_gains():
    def cell(name, w, theta, v, x, sigma):
        ours = partial(gs.scale_gains, gs.Network.shallow(w, theta, v, name), sigma)
        baseline = partial(baselines.scaled, name, w, theta, sigma)
        slow, fast = seconds(baseline, ours)
        return slow / fast, f"{np.abs(ours().layers[0].weight - baseline()[0]).max():.0e}"

    return table(cell, ["gcdf", "step"])


def _sampling(net, sigma, samples):
    layers = [(layer.activation, layer.weight, layer.bias) for layer in net.layers]
    return partial(baselines.sampled, layers, sigma, samples)


def sample_response():
    """The error is the mean's RMS error in standard errors, which should be about 1."""

    def cell(name, w, theta, v, x, sigma):
        net, samples = gs.Network.shallow(w, theta, v, name), max(400_000 // len(x), 20)
        ours = partial(gs.sample_response, net, x, sigma, samples, 0)
        slow, fast = seconds(partial(_sampling(net, sigma, samples), x), ours, budget=0.1)
        errors = ours().mean - gs.expected_response(net, x, sigma)
        return (
            slow / fast,
            f"{rms(errors) / np.sqrt(gs.response_variance(net, x, sigma).mean() / samples):.1f}",
        )

    return table(cell)


def match_moments():
    """Two hidden layers, against as many samples as would give the mean as accurately.

    The error is the mean's, over the output's standard deviation.
    """

    def cell(name, w, theta, v, x, sigma):
        middle = np.random.default_rng(1).standard_normal((len(w), len(w))) / np.sqrt(len(w))
        first, output = gs.Network.shallow(w, theta, v, name).layers
        net = gs.Network([first, gs.Layer(middle, theta / 3, name), output])
        truth = gs.sample_response(net, x[:12], sigma, 100_000, rng=0)
        ours = partial(gs.match_moments, net, x, sigma)
        error = rms(ours().mean[:12] - truth.mean) / np.sqrt(truth.variance.mean())
        slow, fast = seconds(partial(_sampling(net, sigma, 1000), x[:12]), ours, budget=0.1)
        return slow * len(x) / 12_000 / error**2 / fast, f"{error:.3f}"

    return table(cell)


def constructors():
    """Against copying the weights or the model. The error is in the network's output."""
    warnings.simplefilter("ignore", ConvergenceWarning)

    def cell(label, w, theta, v, x, sigma):
        build, name = label.split(", ")
        units, inputs = w.shape
        if build == "random":
            ours, baseline = (
                partial(gs.Network.random, inputs, units, rng=0),
                partial(problem, 0, inputs, units, inputs**-0.5),
            )
            w, theta, v, _ = baseline()
            expected = baselines.clean_pass(name, w, theta, v / np.sqrt(units), x)
        elif build == "shallow":
            ours, baseline = (
                partial(gs.Network.shallow, w, theta, v, name),
                partial(copy.deepcopy, (w, theta, v)),
            )
            expected = baselines.clean_pass(name, w, theta, v, x)
        else:
            model, expected = MODELS[build](name, units, x)
            ours, baseline = (
                partial(getattr(gs.Network, build), model),
                partial(copy.deepcopy, model),
            )
        slow, fast = seconds(baseline, ours, budget=0.1)
        return slow / fast, f"{np.abs(ours()(x) - expected).max():.0e}"

    labels = ["random, gcdf", *(f"shallow, {name}" for name in baselines.FUNCTIONS)]
    labels += [f"from_sklearn, {name}" for name in ("logistic", "tanh", "relu")]
    if find_spec("torch"):
        labels += [f"from_torch, {name}" for name in TORCH_NAMES]
    return table(cell, labels)


def _sklearn_model(name, units, x):
    model = MLPRegressor(hidden_layer_sizes=units, activation=name, max_iter=1, random_state=0)
    return model.fit(x, x[:, 0]), model.predict(x)


def _torch_model(name, units, x):
    import torch

    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(x.shape[1], units), torch.nn.Linear(units, 1)
    model = torch.nn.Sequential(hidden, getattr(torch.nn, TORCH_NAMES[name])(), output).double()
    return model, model(torch.from_numpy(x)).detach().numpy()[:, 0]


TORCH_NAMES = {"logistic": "Sigmoid", "tanh": "Tanh", "relu": "ReLU", "gelu": "GELU"}
MODELS = {"from_sklearn": _sklearn_model, "from_torch": _torch_model}
