"""The paper's network on reference shapes, and training and depth on real data."""

import time
import warnings
from functools import partial

import numpy as np
from baselines import clean_pass, owen_variance
from measure import problem, rms, seconds
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

import gainscale as gs
from gainscale.rivals import linearised, sampled_jitter, unscented

# points, inputs, units, weight spread, sigma
SHAPES = [
    (4096, 2, 3, 9, 0.1),
    (1000, 2, 64, 8, 0.1),
    (1000, 10, 64, 1, 0.3),
    (1000, 64, 256, 0.4, 0.25),
    (10, 5, 20, 1, 0.5),
    (500, 784, 100, 0.1, 0.3),
]


def paper():
    """The mean's cost in clean passes, and how many times faster the variance is than Owen's T."""
    yield "points", "inputs", "units", "spread", "σ", "mean", "mean with `cov`", "variance"
    for *shape, sigma in SHAPES:
        w, theta, v, x = problem(*shape)
        net, cov = gs.Network.shallow(w, theta, v), sigma**2 * (np.eye(shape[1]) + 1) / 2
        mean = partial(gs.expected_response, net, x)
        jobs = partial(mean, sigma), partial(mean, cov=cov)
        clean, *means = seconds(partial(clean_pass, "gcdf", w, theta, v, x), *jobs, budget=1)
        ours = partial(gs.response_variance, net, x, sigma)
        owen = partial(owen_variance, "gcdf", w, theta, v, sigma, x)
        (slow, fast), error = seconds(owen, ours, budget=1), np.abs(ours() - owen()).max()
        yield (
            *shape,
            sigma,
            *(f"{cost / clean:.2f}" for cost in means),
            f"{slow / fast:.1f} ({error:.0e})",
        )


def data_set(name):
    if name == "wine":  # alcohol from the other measurements
        table = datasets.load_wine().data
        x, t = table[:, 1:], table[:, 0]
    elif name == "friedman1":
        x, t = datasets.make_friedman1(10_000, noise=1.0, random_state=0)
    else:
        x, t = getattr(datasets, f"load_{name}")(return_X_y=True)
    return (x - x.mean(axis=0)) / x.std(axis=0), (t - t.mean()) / t.std()


def fit():
    runs_to_time = [
        ("diabetes", 16, 30_000),
        ("diabetes", 32, 30_000),
        ("wine", 24, 30_000),
        ("breast_cancer", 20, 30_000),
        ("friedman1", 12, 3_000),
    ]
    yield (
        "data",
        "points",
        "units",
        "epochs",
        "Adam's loss",
        "passed in",
        "final loss",
        "finished in",
    )
    for name, units, epochs in runs_to_time:
        x, t = data_set(name)
        start, runs, trace = gs.Network.random(x.shape[1], units, rng=10), [], []
        for rate in 0.003, 0.01, 0.03:
            clock = time.perf_counter()
            net = sampled_jitter(start, x, t, 0.5, epochs, rate, rng=0)
            runs.append((time.perf_counter() - clock, gs.jitter_loss(net, x, t, 0.5)))
        adam_time, adam_loss = np.min(runs, axis=0)

        def record(_, loss, trace=trace):
            trace.append((time.perf_counter(), loss))

        clock = time.perf_counter()
        fitted = gs.fit(start, x, t, 0.5, progress=record)
        total = (time.perf_counter() - clock) / adam_time
        shares = (f"{(at - clock) / adam_time:.3f}" for at, loss in trace if loss <= adam_loss)
        yield (
            name,
            len(x),
            units,
            epochs,
            f"{adam_loss:.4f}",
            next(shares, "never"),
            f"{fitted.loss:.4f}",
            f"{total:.2f}",
        )


def depth():
    warnings.simplefilter("ignore", ConvergenceWarning)
    yield "network", "method", "cost in samples", "mean's error", "variance's error"
    for data, name in [(d, n) for d in ("diabetes", "wine") for n in ("relu", "tanh")]:
        x, t = data_set(data)
        model = MLPRegressor(hidden_layer_sizes=(50, 50), activation=name, random_state=0)
        net = gs.Network.from_sklearn(model.fit(x, t))
        truth = gs.sample_response(net, x[:30], 0.4, 400_000, rng=0)

        def matched(net, x, sigma):
            moments = gs.match_moments(net, x, sigma)
            return moments.mean, moments.variance

        methods = {"moment matching": matched, "linearisation": linearised, "unscented": unscented}
        jobs = [partial(method, net, x, 0.4) for method in methods.values()]
        hundred, *times = seconds(partial(gs.sample_response, net, x, 0.4, 100), *jobs)
        costs = [round(100 * cost / hundred) for cost in times]
        guesses = [np.array(job())[:, :30] for job in jobs]

        repeats = gs.sample_response(net, np.tile(x[:30], (50, 1, 1)), 0.4, costs[0], rng=1)
        rows = zip(
            [*methods, "sampling"],
            [*costs, costs[0]],
            [*guesses, (repeats.mean, repeats.variance)],
            strict=True,
        )
        for method, cost, (means, variances) in rows:
            errors = (
                rms(means - truth.mean) / np.sqrt(truth.variance.mean()),
                rms(variances / truth.variance - 1),
            )
            yield f"{data}, {name}", method, cost, f"{errors[0]:.4f}", f"{errors[1]:.2f}"
