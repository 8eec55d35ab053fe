"""Input as people hold it gives the result of clean float64 arrays."""

import copy
import dataclasses
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from calls import every_function, pointwise
from numpy.testing import assert_allclose, assert_array_equal

import gainscale as gs

NET = gs.Network.random(3, 4, rng=0)
NAMED = gs.Network(NET.layers, ["age", "bmi", "bp"])
SINGLE = gs.Network(gs.Network.random(1, 2, rng=0).layers, ["bmi"])
X = np.random.default_rng(1).normal(size=(5, 3))
FRAME = pd.DataFrame(X, columns=NAMED.input_names)
SIGMA = np.array([0.1, 0.5, 0.9])
SHUFFLED = ["bp", "age", "bmi"]


def read_only(array):
    return np.broadcast_to(array, array.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "uint8": lambda a: a.astype(np.uint8),
    "int64": lambda a: a.astype(np.int64),
    "float16": lambda a: a.astype(np.float16),
    "float32": lambda a: a.astype(np.float32),
    "long double": lambda a: a.astype(np.longdouble),
    "big-endian": lambda a: a.astype(">f8"),
    "object": lambda a: a.astype(object),
    "read-only": read_only,
    "strided": lambda a: np.repeat(a[::-1], 2, axis=-1)[::-1, ...][..., ::2],
    "Fortran": np.asfortranarray,
    "nothing masked": np.ma.array,
    "pandas": lambda a: pd.Series(a) if a.ndim == 1 else pd.DataFrame(a),
    "nullable": lambda a: (pd.Series(a) if a.ndim == 1 else pd.DataFrame(a)).astype("Int64"),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
# Whole numbers, which every form holds exactly. Their squares overflow a byte.
WHOLE = np.random.default_rng(2).integers(0, 40, size=(6, 3)).astype(float)
GENTLE = gs.Network.shallow(NET.layers[0].weight / 30, [0.1, -0.2, 0.3, 0], [1, -2, 3, 1])


@every_function
@every_form
def test_points_and_noise_in_any_form(function, form):
    for name, noise in ("sigma", np.array([20.0, 0, 3])), ("cov", 100 * np.eye(3) + 20):
        expected = function(GENTLE, WHOLE, **{name: noise})
        assert_allclose(function(GENTLE, form(WHOLE), **{name: form(noise)}), expected, 1e-12)


@every_form
def test_weights_and_targets_in_any_form(form):
    w, theta, v = WHOLE[:4], WHOLE[:4, 0], WHOLE[:4, 1]
    net = gs.Network.shallow(*map(form, (w, theta, v)))
    assert_array_equal(net(X), gs.Network.shallow(w, theta, v)(X))
    t = WHOLE[:5, 0]
    for given in form(t), form(t[:, None]):
        assert gs.jitter_loss(NET, X, given, 0.1) == gs.jitter_loss(NET, X, t, 0.1)
        assert gs.fit(NET, X, given, 0.1, 2).loss == gs.fit(NET, X, t, 0.1, 2).loss


@pointwise
@pytest.mark.parametrize(
    ("inputs", "outputs", "x_shape", "result"),
    [
        (3, 1, (3,), ()),
        (3, 2, (3,), (2,)),
        (3, 1, (4, 5, 3), (4, 5)),
        (3, 2, (4, 5, 3), (4, 5, 2)),
        (3, 2, (0, 3), (0, 2)),
        (3, 2, (0,), (0, 2)),
        (3, 1, (4, 0, 3), (4, 0)),
        (1, 1, (), ()),
        (1, 1, (0,), (0,)),
        (1, 1, (1,), (1,)),
        (1, 1, (7,), (7,)),
        (1, 2, (7, 1), (7, 2)),
    ],
)
def test_shapes(function, inputs, outputs, x_shape, result):
    net, x = gs.Network.random(inputs, 4, outputs, rng=0), np.ones(x_shape)
    assert np.shape(net(x)) == result
    for shape in (), inputs, (1, inputs), x_shape:
        found = function(net, x, np.full(shape, 0.2))
        assert np.shape(found) == result
        assert_allclose(found, function(net, x, 0.2), atol=1e-10)


def test_a_deep_network_takes_no_points_and_a_grid():
    net = gs.Network([gs.Layer(X, X[:, 0], "tanh"), gs.Layer(X.T, X[0], "relu")])
    assert gs.match_moments(net, [], 0.1).covariance.shape == (0, 3, 3)
    grid = gs.match_moments(net, np.stack([X, -X]), 0.1)
    assert_allclose(grid.covariance[1], gs.match_moments(net, -X, 0.1).covariance)


@every_function
@pytest.mark.parametrize(
    "x",
    [
        FRAME,
        FRAME[SHUFFLED],
        FRAME.assign(patient="anonymous"),
        FRAME.astype("Float64"),
        FRAME.astype(object),
        FRAME.to_dict("list"),
        FRAME[SHUFFLED].to_dict("records"),
        list(FRAME[SHUFFLED].itertuples()),
        [row[SHUFFLED] if number else row for number, row in FRAME.iterrows()],
        pd.DataFrame(X),
        pl.DataFrame(FRAME[SHUFFLED].to_dict("list")),
    ],
)
def test_tables_are_read_by_name(function, x):
    sigma = pd.Series(SIGMA, FRAME.columns)[::-1]
    assert_allclose(function(NAMED, x, sigma), function(NET, X, SIGMA), atol=1e-14)


@every_function
@pytest.mark.parametrize("net", [NET, NAMED])
def test_labelled_noise_follows_the_names(function, net):
    series = pd.Series(SIGMA, FRAME.columns)
    named_tuple = next(series[SHUFFLED].to_frame().T.itertuples(index=False))
    for sigma in series[SHUFFLED], series[SHUFFLED].to_dict(), named_tuple, pd.Series(SIGMA):
        assert_allclose(function(net, FRAME, sigma), function(NET, X, SIGMA))
    shuffled = FRAME[SHUFFLED].cov()
    rows_only = pd.DataFrame(shuffled.to_numpy(), index=SHUFFLED)
    for cov in shuffled, FRAME.cov().loc[SHUFFLED], rows_only, rows_only.T:
        assert_allclose(function(net, FRAME, cov=cov), function(NET, X, cov=np.cov(X.T)))


def test_numbered_columns_are_names_too():
    x, sigma = pd.DataFrame(X, columns=[2, 0, 1]), pd.Series(SIGMA)
    expected = gs.expected_response(NET, X, SIGMA[[2, 0, 1]])
    assert_array_equal(gs.expected_response(NET, x, sigma), expected)


def test_a_table_of_sigmas_follows_the_names():
    found = gs.response_variance(NET, FRAME, FRAME.abs()[SHUFFLED])
    assert_array_equal(found, gs.response_variance(NET, X, np.abs(X)))


def test_a_series_is_a_row_or_for_one_input_a_column():
    assert NAMED(FRAME.iloc[2][::-1]) == NET(X[2])
    expected = gs.expected_response(SINGLE, X[:, 1], np.abs(X[:, 0]))
    assert_array_equal(gs.expected_response(SINGLE, FRAME["bmi"], FRAME["age"].abs()), expected)


def test_a_row_with_extra_labels_is_still_a_row():
    assert_array_equal(SINGLE(FRAME.iloc[0]), SINGLE(X[:1, 1]))
    found = gs.expected_response(SINGLE, FRAME[:3], FRAME.std())
    assert_allclose(found, gs.expected_response(SINGLE, X[:3, 1], X[:, 1].std(ddof=1)))


def test_names_survive_scaling():
    assert_array_equal(gs.scale_gains(NAMED, 0.3)(FRAME.iloc[:, ::-1]), gs.scale_gains(NET, 0.3)(X))


def test_covariance_in_very_different_units():
    units, cov = np.array([1e-9, 1.0, 1e9]), np.cov(X.T)
    hidden, output = NET.layers
    rescaled = gs.Network([gs.Layer(hidden.weight / units, hidden.bias, "gcdf"), output])
    found = gs.response_variance(rescaled, X * units, cov=cov * np.outer(units, units))
    assert_allclose(found, gs.response_variance(NET, X, cov=cov), atol=1e-12)


def test_a_singular_covariance_in_single_precision_is_accepted():
    cov = np.cov(X[:2].T)
    found = gs.response_variance(NET, X, cov=cov.astype(np.float32))
    assert_allclose(found, gs.response_variance(NET, X, cov=cov), atol=1e-6)


@every_function
def test_arguments_are_left_as_they_were(function):
    for name, noise in ("sigma", SIGMA), ("cov", np.asfortranarray(np.cov(X.T))):
        x, given = X.copy(), noise.copy(order="K")
        function(NET, x, **{name: given})
        assert_array_equal(x, X)
        assert_array_equal(given, noise)
        assert x.flags.writeable and given.flags.writeable


def test_networks_are_immutable():
    w, names = np.ones((1, 1)), ["dose"]
    layers = [gs.Layer(w, w[0])]
    shallow, net = gs.Network.shallow(w, w[0], w), gs.Network(layers, names)
    before = shallow(0.3)
    w[0, 0], names[0], layers[0] = 5, "age", None
    assert shallow(0.3) == before
    for twin in net, copy.deepcopy(net), pickle.loads(pickle.dumps(net)):
        assert (twin(2.0), twin.input_names) == (3.0, ("dose",))
        with pytest.raises(ValueError, match="read-only"):
            twin.layers[0].weight[0, 0] = 2
        with pytest.raises(dataclasses.FrozenInstanceError):
            twin.layers = ()
