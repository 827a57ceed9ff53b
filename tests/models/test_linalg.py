"""torch.linalg through export, build and run, in one model."""

import pytest
import torch
from torch import linalg
from torch.testing import assert_close

import wick

N = 6


def unique_results(square, definite, tall):
    """Those that mathematics or LAPACK's conventions fix, so that they can equal PyTorch's."""
    lower = linalg.cholesky(definite)
    return {
        "cholesky": lower,
        "cholesky_solve": torch.cholesky_solve(tall, lower),
        "cholesky_inverse": torch.cholesky_inverse(lower),
        "solve_triangular": linalg.solve_triangular(lower, tall, upper=False),
        "inv": linalg.inv(square),
        "solve": linalg.solve(square, tall),
        "det": linalg.det(square),
        "slogdet": tuple(linalg.slogdet(square)),
        "lu": tuple(linalg.lu(tall)),
        "lu_solve": linalg.lu_solve(*linalg.lu_factor(square), tall.mH, left=False),
        "ldl_solve": linalg.ldl_solve(*linalg.ldl_factor(square), tall),
        "qr": tuple(linalg.qr(tall)),
        "householder_product": linalg.householder_product(*torch.geqrf(tall)),
        "pinv": linalg.pinv(tall),
        "polar": tuple(linalg.polar(tall)),
        "svdvals": linalg.svdvals(tall),
        "eigvalsh": linalg.eigvalsh(square, UPLO="U"),
        "matrix_rank": linalg.matrix_rank(tall),
        "matrix_power": linalg.matrix_power(definite, -2),
        "matrix_exp": linalg.matrix_exp(square),
        "matrix_sqrth": linalg.matrix_sqrth(definite),
        "cond": linalg.cond(definite),
    }


def decompositions(a):
    return {
        "svd": tuple(linalg.svd(a)),
        "wide_svd": tuple(linalg.svd(a[:, :3])),
        "eigh": tuple(linalg.eigh(a)),
        "eig": tuple(linalg.eig(a)),
        "eigvals": linalg.eigvals(a),
    }


class Linalg(torch.nn.Module):
    def forward(self, square, definite, tall, real, complex_):
        return {
            "unique": [
                unique_results(square, definite, tall),
                unique_results(square.real, definite.real, tall.real),
            ],
            "real": decompositions(real),
            "complex": decompositions(complex_),
        }


def hard_matrices(dtype):
    """Each is a known trap for QR iterations."""
    generator = torch.Generator().manual_seed(0)
    noise = torch.randn(N, N, dtype=dtype, generator=generator)
    eye = torch.eye(N, dtype=dtype)
    steps = torch.arange(N, dtype=torch.float64)
    return {
        "random": noise,
        "zero": eye * 0,
        "repeated": eye,
        "cycle": eye.roll(1, 0),
        "skew": eye.roll(1, 0) - eye.roll(1, 1),
        "defective": eye + eye.roll(1, 0).tril(),
        "nilpotent": eye.roll(1, 1).triu(),
        "rank_two": noise[:, :2] @ noise[:2],
        "hilbert": (1 / (steps + steps[:, None] + 1)).to(dtype),
        "graded": noise * 10 ** (-3 * (steps + steps[:, None])),
        "graded_columns": noise * 10 ** (-40 * steps),
        "huge": noise * 1e300,
        "tiny": noise * 1e-300,
    }


def inputs(**changed):
    generator = torch.Generator().manual_seed(1)
    noise = torch.randn(2, N, N, dtype=torch.complex64, generator=generator)
    given = {
        "square": noise / 2 + torch.eye(N).flip(0) * 2,
        "definite": noise @ noise.mH / N + torch.eye(N),
        "tall": torch.randn(N, 3, dtype=torch.complex64, generator=generator),
        "real": torch.stack([*hard_matrices(torch.float64).values()]),
        "complex_": torch.stack([*hard_matrices(torch.complex128).values()]),
    }
    return tuple((given | changed).values())


@pytest.fixture(scope="module")
def model(made_once):
    def build(out):
        wick.build(torch.export.export(Linalg(), inputs()), target="native", out=out)

    with wick.load(made_once("linalg", build)) as loaded:
        yield loaded


@pytest.fixture(params=["real", "complex"])
def decomposed(request, model):
    """The hard matrices, the scale of each, and what Wick makes of them."""
    a = inputs()[3 if request.param == "real" else 4]
    peak = a.abs().amax((1, 2))
    return a, peak.where(peak > 0, 1)[:, None], model(*inputs())[request.param]


def assert_exact(actual, expected):
    """To the rounding of float64, for numbers of about 1."""
    assert_close(actual, expected.expand_as(actual), rtol=0, atol=1e-13)


def assert_unitary(q):
    assert_exact(q.mH @ q, torch.eye(q.shape[-1], dtype=q.dtype))


def test_unique_results_equal_eager(model):
    assert_close(model(*inputs())["unique"], Linalg()(*inputs())["unique"])


@pytest.mark.parametrize(("name", "rows"), [("svd", N), ("wide_svd", 3)])
def test_svd_has_eagers_values_and_rebuilds_the_matrix(decomposed, name, rows):
    a, scale, results = decomposed
    u, s, vh = results[name]
    assert_exact(s / scale, linalg.svdvals(a[:, :rows]) / scale)
    assert_exact(u * (s / scale)[:, None] @ vh[:, :rows], a[:, :rows] / scale[..., None])
    assert_unitary(u)
    assert_unitary(vh)


def test_eigh_has_eagers_values_and_rebuilds_the_matrix(decomposed):
    a, scale, results = decomposed

    def determined(values, vectors):
        return values / scale, vectors * (values / scale)[:, None] @ vectors.mH

    for actual, expected in zip(
        determined(*results["eigh"]), determined(*linalg.eigh(a)), strict=True
    ):
        assert_exact(actual, expected)
    assert_unitary(results["eigh"][1])


def test_eig_has_eagers_values_and_unit_eigenvectors(decomposed):
    a, scale, results = decomposed
    values, vectors = results["eig"]
    for found in (values, results["eigvals"]):
        distances = ((found / scale)[:, None] - (linalg.eigvals(a) / scale)[..., None]).abs()
        assert_exact(distances.amin(1).maximum(distances.amin(2)), scale * 0)
    scaled = (a / scale[..., None]).to(vectors.dtype)
    assert_exact(scaled @ vectors, vectors * (values / scale)[:, None])
    assert_exact(vectors.norm(dim=1), torch.ones_like(scale))
    if not a.is_complex():
        assert torch.equal(values.imag.sort().values, (-values.imag).sort().values)
        assert not (vectors.imag * (values.imag == 0)[:, None]).any()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"square": torch.ones(2, N, N) + 0j}, "pivot 2 of batch element 0 is zero.*singular"),
        (
            {"definite": torch.stack([torch.eye(N), -torch.eye(N)]) + 0j},
            "linalg.cholesky: .*order 1 of batch element 1.*positive-definite",
        ),
        ({"tall": torch.full((N, 3), torch.nan) + 0j}, "holds NaN"),
    ],
    ids=["singular", "indefinite", "nan"],
)
def test_what_eager_refuses_is_an_error_and_the_next_run_is_right(model, changed, message):
    with pytest.raises(linalg.LinAlgError):
        Linalg()(*inputs(**changed))
    with pytest.raises(wick.Error, match=message):
        model(*inputs(**changed))
    assert_close(model(*inputs())["unique"], Linalg()(*inputs())["unique"])
