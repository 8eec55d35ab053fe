"""Clocks, and the random problems that they time."""

import time

import numpy as np


def seconds(*jobs, budget=0.45):
    """Each job's best time. The jobs take turns, so that a busy machine slows them alike."""
    best = np.full(len(jobs), np.inf)
    for _ in range(3):
        for i, job in enumerate(jobs):
            deadline = time.perf_counter() + budget / 3
            while (start := time.perf_counter()) < deadline:
                job()
                best[i] = min(best[i], time.perf_counter() - start)
    return best


def problem(points, inputs, units, spread):
    """w, theta, v and x."""
    normal = np.random.default_rng(0).standard_normal
    w, theta, v = spread * normal((units, inputs)), normal(units), normal(units)
    return w, theta, v, normal((points, inputs)) / 2


def rms(values):
    return np.sqrt(np.mean(values**2))
