"""Shows that the sweep can fail. test_harness.py runs these in a process of their own."""

import os
import signal

import pytest
import torch

import wick
from tests.opinfo import batch, comparison, samples, sweep
from tests.opinfo.results import EXCLUDED, REFUSED, RIGHT, WRONG, Outcome, Results, combine
from wick.runners.native import NativeRunner

MATRIX = torch.tensor([[2.0, 1.0, 1.0], [1.0, -3.0, 0.5], [4.0, 0.0, 4.0]])


def sample_of(operator, function, *args, dtype="float32", **kwargs):
    sample = samples.Sample(operator, dtype, 0, function, args, kwargs)
    sample.run_eagerly()
    return sample


def fault(sample, *results):
    return comparison.find_fault(sample, [list(results)], sample.inputs_after)


def test_the_record_covers_the_database():
    recorded = Results.read().operators
    assert {(name, dtype) for name in recorded for dtype in recorded[name]} == {*sweep.all_pairs()}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x * 1.0001,
        lambda x: x.double(),
        lambda x: x.flatten(),
        lambda x: x.T,
        lambda x: x.where(x < 4, torch.nan),
    ],
)
def test_a_spoilt_result_is_wrong(spoil):
    sample = sample_of("abs", torch.abs, MATRIX)
    assert fault(sample, MATRIX.abs()) is None
    assert fault(sample, spoil(MATRIX.abs()))


def test_integers_must_be_equal_and_halves_close():
    large = torch.tensor([2**60])
    assert fault(sample_of("abs", torch.abs, large, dtype="int64"), large + 1)
    half = MATRIX.half()
    assert fault(sample_of("abs", torch.abs, half, dtype="float16"), half.abs() * 1.004)


def test_a_lost_write_is_wrong():
    sample = sample_of("zero_", torch.Tensor.zero_, MATRIX)
    assert "input 0" in comparison.find_fault(sample, [sample.expected], [MATRIX])


def test_ties_may_be_in_any_order_unless_the_sort_is_stable():
    x, ordered = torch.tensor([2.0, 1.0, 1.0]), torch.tensor([1.0, 1.0, 2.0])
    sample = sample_of("sort", torch.sort, x)
    assert fault(sample, ordered, torch.tensor([2, 1, 0])) is None
    for indices in ([1, 1, 0], [0, 1, 2], [1, 2, 3]):
        assert fault(sample, ordered, torch.tensor(indices))
    assert fault(sample_of("sort", torch.sort, x, stable=True), ordered, torch.tensor([2, 1, 0]))


def test_singular_vectors_may_change_sign_only_in_pairs():
    sample = sample_of("linalg.svd", torch.linalg.svd, MATRIX)
    u, s, vh = sample.expected
    assert fault(sample, -u, s, -vh) is None
    assert fault(sample, -u, s, vh)
    assert fault(sample, u * 2, s, vh / 2)


def test_eigenvectors_must_belong_to_their_values():
    sample = sample_of("linalg.eig", torch.linalg.eig, MATRIX)
    values, vectors = sample.expected
    assert fault(sample, values.flip(0), -vectors.flip(1)) is None
    assert fault(sample, values.flip(0), vectors)


def test_random_numbers_must_have_the_distribution():
    sample = sample_of("randn", torch.randn, 16)

    def fault_of(draw):
        return comparison.find_fault(sample, [[draw()] for _ in range(comparison.DRAWS)], [])

    assert fault_of(lambda: torch.randn(16)) is None
    assert fault_of(lambda: torch.rand(16))
    assert fault_of(lambda: torch.randn(16) + 0.6)
    assert fault_of(lambda: sample.expected[0])
    assert "the sum" in fault_of(lambda: torch.randn(1).expand(16))


def test_one_bad_dtype_spoils_an_operator():
    for bad in (REFUSED, WRONG):
        assert combine(map(Outcome, [RIGHT, bad, EXCLUDED])).status == bad
    assert combine(map(Outcome, [EXCLUDED, RIGHT])).status == RIGHT


def test_a_failure_is_traced_to_its_sample():
    given = {
        RIGHT: sample_of("abs", torch.abs, MATRIX),
        EXCLUDED: sample_of("equal", torch.equal, MATRIX, MATRIX),
        REFUSED: sample_of("as_strided", torch.as_strided, MATRIX[1:], (2,), (1,), 0),
        WRONG: sample_of("neg", lambda x: x if torch.compiler.is_exporting() else -x, MATRIX),
    }
    outcomes = dict(batch.judge(list(given.values()), "native"))
    assert [outcomes[sample].status for sample in given.values()] == list(given)


def die(*args, **kwargs):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(("owner", "step"), [(wick, "build"), (NativeRunner, "run")])
def test_a_crash_is_wrong(monkeypatch, owner, step):
    monkeypatch.setattr(owner, step, die)
    pairs = [("bitwise_not", "int64"), ("positive", "int64")]
    outcomes = dict(sweep.sweep(pairs, Results("")))
    assert [outcomes[pair].status for pair in pairs] == [WRONG, WRONG]
