"""Each kernel gives what a plain NumPy twin gives."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.kernels import als, lists, network, products
from likemind.kernels.arrays import sparse
from likemind.kernels.regression import Prior
from likemind.kernels.select import workspace
from likemind.models.blend.candidates import best_of
from likemind.models.core.linalg import randomized_svd, regress
from likemind.models.core.scores import DenseProduct, Factors, Shared, SparseProduct, Table, Top

seeds = st.integers(0, 2**32 - 1)
widths = st.sampled_from([1, 2, 7, 41, 300, 3000])
lengths = st.sampled_from([1, 3, 10, 100, 400])


def whole_numbers(random, shape, density):
    """Small whole numbers multiply exactly, and tie often."""
    return (random.integers(1, 4, shape) * (random.random(shape) < density)).astype(np.float32)


def assert_scores(scores, table, floor, n, random):
    seen, allowed = csr_array(random.random(table.shape) < 0.2), random.random(table.shape[1]) < 0.8
    top = scores.top(n, Cells(seen.indptr, seen.indices), allowed)
    for row, values in enumerate(table):
        eligible = np.flatnonzero((values > floor) & allowed & ~seen.toarray()[row])
        best = eligible[np.argsort(-values[eligible], kind="stable")][:n]
        assert top.numbers[row].tolist() == [*best, *[-1] * (n - len(best))]
        assert top.scores[row, : len(best)].tolist() == values[best].tolist()
    assert scores.at(Cells(seen.indptr, seen.indices)).tolist() == table[seen.toarray()].tolist()


@given(seeds, widths, lengths, st.booleans())
def test_selection_breaks_ties_by_the_lower_number(seed, width, n, tied):
    random = np.random.default_rng(seed)
    table = (random.standard_normal((5, width)) * 10.0 ** random.integers(-30, 30)).astype(np.float32)
    table = np.sign(table) * random.integers(3, size=table.shape).astype(np.float32) if tied else table
    table[random.random(table.shape) < 0.1] = -np.inf
    scores = Table(table.shape, lambda start, piece: np.copyto(piece, table[start : start + len(piece)]))
    assert_scores(scores, table, -np.inf, n, random)


@given(seeds, widths, lengths, st.sampled_from([0.002, 0.05, 0.5]))
def test_sparse_product(seed, width, n, density):
    random = np.random.default_rng(seed)
    left, right = whole_numbers(random, (6, 30), 0.3), whole_numbers(random, (30, width), density)
    assert_scores(SparseProduct(sparse(csr_array(left)), csr_array(right)), left @ right, 0, n, random)


@given(seeds, widths, lengths)
def test_unordered_candidates_are_the_best_and_nearly_as_many(seed, width, n):
    random = np.random.default_rng(seed)
    left, right = whole_numbers(random, (6, 30), 0.3), whole_numbers(random, (30, width), 0.05)
    product = SparseProduct(sparse(csr_array(left)), csr_array(right))
    best, found = (product.top(n + 10, Cells.empty(6), ordered=ordered).numbers for ordered in (True, False))
    for ranked, some in zip(best, found, strict=True):
        assert sorted(some[some >= 0]) == sorted(ranked[: (some >= 0).sum()])
        assert (some >= 0).sum() >= 0.65 * (ranked >= 0).sum()


@given(seeds, lengths, st.integers(1, 50))
def test_dense_product_counts_items_past_the_weights_as_zero(seed, n, covered):
    random = np.random.default_rng(seed)
    left, right = whole_numbers(random, (6, 50), 0.3), whole_numbers(random, (50, 50), 0.8) - 1
    right[covered:], right[:, covered:] = 0, 0
    scores = DenseProduct(sparse(csr_array(left)), right[:covered, :covered].copy())
    assert_scores(scores, left @ right, 0, n, random)


@given(seeds, widths, lengths)
def test_factors_and_shared_scores(seed, width, n):
    random = np.random.default_rng(seed)
    users, items = whole_numbers(random, (100, 9), 0.8) - 1, whole_numbers(random, (width, 9), 0.8) - 1
    items[: width // 2] *= random.choice([1, 8])  # at 8, most rows skip the last tile
    assert_scores(Factors(users, items), users @ items.T, -np.inf, n, random)
    shared = Shared(items[:, 0], np.argsort(-items[:, 0], kind="stable"))
    assert_scores(shared, np.tile(items[:, 0], (4, 1)), -np.inf, n, random)


@given(seeds)
def test_selection_among_chosen_rows(seed):
    random = np.random.default_rng(seed)
    left, right = whole_numbers(random, (4, 30), 0.3), whole_numbers(random, (9, 30), 0.3)
    chosen, scales, top = random.random((4, 9)) < 0.5, random.integers(1, 3, 9) * 1.0, Top.blank(4, 3)
    sides, cells = (
        (sparse(csr_array(side)) for side in (left, right)),
        Cells.from_table(np.where(chosen, np.arange(9), -1)).pattern,
    )
    row = np.zeros(30, np.float32)
    with workspace(9, 0) as space:
        products.candidates_top(*sides, scales, cells, row, space, top)
    for numbers, scores, values, among in zip(*top, left @ right.T * scales, chosen, strict=True):
        best = np.flatnonzero(among)[np.argsort(-values[among], kind="stable")][:3]
        assert numbers.tolist() == [*best, *[-1] * (3 - len(best))]
        assert scores[: len(best)].tolist() == values[best].tolist()
    assert not row.any()


def test_extending_a_list_skips_what_it_has():
    first = Top(np.array([[9, 2], [4, -1]], np.int32), np.array([[5, 4], [3, 0]], np.float32))
    other = Top(np.array([[2, 1, 0], [4, -1, -1]], np.int32), np.ones((2, 3), np.float32))
    longer = first.extended(other, 3)
    assert longer.numbers.tolist() == [[9, 2, 1], [4, -1, -1]]
    assert longer.scores[0].tolist() == [5, 4, 1]


@given(seeds, st.sampled_from([5, 600]))
def test_regression_and_its_posterior_draw(seed, columns):
    random = np.random.default_rng(seed)
    targets = csr_array(whole_numbers(random, (3, columns), 0.6))
    features, weighted_means = random.standard_normal((columns, 2, 5)), random.standard_normal((3, 2, 4))
    penalties, noise = np.stack([np.eye(4), 3 * np.eye(4) + 1]), random.standard_normal((3, 4))
    solved = regress(sparse(targets, np.float64), features, Prior(penalties, weighted_means), noise)
    for row, values in enumerate(targets.toarray()):
        for draw in range(2):
            x, y = features[values > 0, draw, :4], (values - features[:, draw, 4])[values > 0]
            system = x.T @ x + penalties[draw]
            deviation = np.linalg.solve(np.linalg.cholesky(system).T, noise[row])
            np.testing.assert_allclose(
                solved[row, draw], np.linalg.solve(system, x.T @ y + weighted_means[row, draw]) + deviation
            )


@given(seeds)
def test_conjugate_gradients_reach_the_exact_als_solution(seed):
    random = np.random.default_rng(seed)
    confidence, items = whole_numbers(random, (6, 40), 0.3), random.standard_normal((40, 8), np.float32)
    spectrum, rotation = np.linalg.eigh(items.T @ items)
    items, users = items @ rotation, np.zeros((6, 8), np.float32)
    als.improve_factors(sparse(csr_array(confidence)), items, spectrum + 2, 64, users)
    for user, extra in zip(users, confidence, strict=True):
        system = items.T @ ((1 + extra)[:, None] * items) + 2 * np.eye(8)
        np.testing.assert_allclose(
            user, np.linalg.solve(system, items.T @ ((1 + extra) * (extra > 0))), atol=1e-4
        )


@given(seeds, st.sampled_from([0.1, 0.5, 1.0]))
def test_calibration_is_greedy_in_the_divergence(seed, variety):
    random = np.random.default_rng(seed)
    shares, taste = random.dirichlet(np.ones(4), 12), random.dirichlet(np.ones(4)).astype(np.float32)
    relevance, order = np.linspace(1, 0, 12), np.zeros((1, 5), np.int64)
    numbers = np.arange(12, dtype=np.int32)[None]
    series = random.integers(6, size=12, dtype=np.int32)
    lists.calibrate(numbers, relevance, series[None], taste[None], sparse(csr_array(shares)), variety, order)
    picks = []
    for length in range(1, 6):
        mixes = 0.99 * (shares[picks].sum(axis=0) + shares) / length + 0.01 * taste
        gains = (1 - variety) * relevance - variety * length * (taste * np.log(taste / mixes)).sum(axis=1)
        gains -= variety * (series[:, None] == series[picks]).sum(axis=1)
        gains[picks] = -np.inf
        picks.append(gains.argmax())
    assert order[0].tolist() == picks


def test_randomized_svd_matches_a_full_decomposition():
    random = np.random.default_rng(0)
    table = (
        random.standard_normal((60, 3)) * [9, 5, 3] @ random.standard_normal((3, 40))
        + random.random((60, 40)) / 9
    )
    directions, strengths = randomized_svd(csr_array(table), 2)
    _, values, vectors = np.linalg.svd(table)
    assert strengths == pytest.approx(values[:2], rel=1e-2)
    np.testing.assert_allclose(np.abs(vectors[:2] @ directions), np.eye(2), atol=1e-2)


@given(seeds, st.sampled_from([1, 7, 41]))
def test_the_networks_gradient_is_that_of_its_loss(seed, size):
    random = np.random.default_rng(seed)
    inputs = random.standard_normal((1, 3, size), np.float32)
    labels = (random.random((1, size)) < 0.5).astype(np.float32)
    batches = network.Batches(inputs, labels, random.random((1, size), np.float32) / size)
    weights = network.Parameters(*(random.standard_normal(shape, np.float32) for shape in [(5, 3), 4]))

    def loss(first, output):
        sums = first @ inputs[0]
        logits = output @ (sums[:-1] + np.sqrt(sums[:-1] ** 2 + 0.25)) + sums[-1]
        return batches.weights[0] @ (np.logaddexp(0, logits) - labels[0] * logits)

    gradient = network.Parameters(*map(np.empty_like, weights))
    network.backpropagate(weights, batches, 0, *np.empty((2, 5, size), np.float32), gradient)
    steps = [1e-6 * random.standard_normal(part.shape) for part in weights]
    ahead = loss(*map(np.add, weights, steps, strict=True))
    behind = loss(*map(np.subtract, weights, steps, strict=True))
    rise = ahead - behind
    assert sum(map(np.vdot, gradient, steps, strict=True)) == pytest.approx(rise / 2, rel=1e-3, abs=1e-10)


@given(seeds, st.integers(1, 12))
def test_the_best_of_some_cells(seed, n):
    random = np.random.default_rng(seed)
    table = np.where(random.random((5, 30)) < 0.3, random.permutation(30), -1)
    cells = Cells.from_table(table)
    scores = random.integers(-2, 3, len(cells.columns))
    top = best_of(cells, scores, n)
    for row, (start, stop) in enumerate(pairwise(cells.indptr)):
        expected = [
            item for _, item in sorted(zip(-scores[start:stop], cells.columns[start:stop], strict=True))
        ]
        assert top.numbers[row].tolist() == (expected + [-1] * n)[:n]
