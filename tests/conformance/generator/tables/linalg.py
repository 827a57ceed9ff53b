"""Linear algebra.

The signs of singular vectors and eigenvectors are free. So here those vectors are mostly seen
through pinv, polar and matrix_sqrth; tests/models/test_linalg.py checks them on hard matrices.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import torch

from tests.conformance.generator.aten import aten
from tests.conformance.generator.case import Call
from tests.conformance.generator.inputs import Input, exactly
from tests.conformance.generator.inputs import tensor as t

check_errors = aten("_linalg_check_errors")
cholesky = aten("linalg_cholesky_ex", rounds=True)
cholesky_inverse = aten("cholesky_inverse", rounds=True)
cholesky_solve = aten("cholesky_solve", rounds=True)
det = aten("_linalg_det", rounds=True)
eigh = aten("_linalg_eigh", rounds=True)
eigvals = aten("_linalg_eigvals", rounds=True)
geqrf = aten("geqrf", rounds=True)
householder_product = aten("linalg_householder_product", rounds=True)
inv = aten("linalg_inv_ex", rounds=True)
ldl_factor = aten("linalg_ldl_factor_ex", rounds=True)
ldl_solve = aten("linalg_ldl_solve", rounds=True)
lu = aten("linalg_lu", rounds=True)
lu_factor = aten("linalg_lu_factor_ex", rounds=True)
lu_solve = aten("linalg_lu_solve", rounds=True)
lu_unpack = aten("lu_unpack")
matrix_exp = aten("linalg_matrix_exp", rounds=True)
ormqr = aten("ormqr", rounds=True)
pinv = aten("linalg_pinv.atol_rtol_tensor", rounds=True)
polar = aten("linalg_polar", rounds=True)
qr = aten("linalg_qr", rounds=True)
slogdet = aten("_linalg_slogdet", rounds=True)
solve = aten("_linalg_solve_ex", rounds=True)
solve_triangular = aten("linalg_solve_triangular", rounds=True)
sqrth = aten("linalg_matrix_sqrth", rounds=True)
svd = aten("_linalg_svd", rounds=True)
triangular_solve = aten("triangular_solve", rounds=True)


def _eig_with_fixed_signs(a: torch.Tensor) -> list[torch.Tensor]:
    """LAPACK makes each vector's largest element real. Wick also makes it positive."""
    values, vectors = torch.linalg.eig(a)
    if not a.numel():
        return [values, vectors]
    return [values, vectors / vectors.gather(-2, vectors.abs().argmax(-2, keepdim=True)).sgn()]


eig = replace(aten("linalg_eig", rounds=True).function, oracle=_eig_with_fixed_signs)

DTYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)
FLAGS = (False, True)
SINGULAR = exactly([[1.0, 2.0], [2.0, 4.0]])
WITH_NAN = exactly([[4.0, 1.0, 2.0], [1.0, math.nan, 1.0], [2.0, 1.0, 5.0]])
WITH_INFINITY = exactly([[4.0, 1.0, 2.0], [1.0, math.inf, 1.0], [2.0, 1.0, 5.0]])


def dominant(*sizes: int, dtype: torch.dtype = torch.float32, shift: int = 0) -> Input:
    """Well conditioned, by a heavy diagonal. Shifting it down makes a factorisation pivot."""
    *batch, rows, columns = sizes
    heavy = product(range(math.prod(batch)), range(min(rows, columns)))
    return t(*sizes, dtype=dtype).patched(
        {(b * rows + (k + shift) % rows) * columns + k: 3 + k / 2 for b, k in heavy}
    )


def ints(values: Any) -> Input:
    return exactly(values, torch.int32)


def _each_dtype(dtype: torch.dtype) -> Iterator[Call]:
    definite, pivoting = dominant(3, 3, dtype=dtype), dominant(3, 3, dtype=dtype, shift=1)
    tall, b = dominant(4, 3, dtype=dtype, shift=2), t(3, 2, dtype=dtype)
    for square in (inv, det, slogdet):
        yield square(pivoting)
    for any_shape in (lu, lu_factor, geqrf, qr, pinv, polar):
        yield any_shape(tall)
    yield cholesky(definite)
    yield cholesky_solve(b, definite)
    yield cholesky_inverse(definite)
    yield solve(pivoting, b)
    yield householder_product(t(4, 3, dtype=dtype), t(2, dtype=dtype))
    yield svd(tall, compute_uv=False)
    yield eigh(pivoting, compute_v=False)
    yield sqrth(definite)
    yield matrix_exp(t(3, 3, dtype=dtype))


def _options(dtype: torch.dtype) -> Iterator[Call]:
    """In complex numbers, a transpose differs from an adjoint."""
    a, b = dominant(3, 3, dtype=dtype), t(3, 2, dtype=dtype)
    for left, flag in product(FLAGS, FLAGS):
        side = b if left else b.mT
        yield solve_triangular(a, side, upper=flag, left=left, unitriangular=left and flag)
        yield triangular_solve(b, a, upper=left, transpose=flag, unitriangular=left and not flag)
        yield lu_solve(a, ints([2, 3, 3]), side, left=left, adjoint=flag)
        yield ormqr(t(3, 2, dtype=dtype), t(2, dtype=dtype), side, left, flag)
    yield solve(dominant(3, 3, dtype=dtype, shift=1), b.mT, left=False)
    yield cholesky(a, upper=True)
    yield cholesky_solve(b, a, True)
    yield cholesky_inverse(a, True)
    yield eigh(a, "U", False)
    yield pinv(dominant(2, 4, dtype=dtype))
    yield pinv(a, hermitian=True)
    for hermitian in FLAGS:
        # One with 2 x 2 blocks, and one that exchanges single rows.
        yield ldl_factor(dominant(5, 5, dtype=dtype, shift=2), hermitian=hermitian)
        yield ldl_factor(a.patched({0: 0, 3: 1, 4: 3, 8: 4}), hermitian=hermitian)
        blocks = dominant(3, 3, dtype=dtype).patched({0: 0.5, 3: 3, 4: -0.5, 8: 2})
        yield ldl_solve(blocks, ints([-3, -3, 3]), b, hermitian=hermitian)


def _shapes() -> Iterator[Call]:
    batch = dominant(2, 1, 2, 2)
    yield solve(batch, t(3, 2, 1))
    yield solve(batch, t(2))
    yield solve(batch, t(2, 1, 2))
    yield triangular_solve(t(3, 2, 1), batch)
    yield solve_triangular(batch, t(3, 2, 1, dtype=torch.float64), upper=True)
    yield cholesky_solve(t(3, 2, 1), batch)
    yield lu_solve(batch, ints([[[2, 2]], [[1, 2]]]), t(3, 2, 1))
    yield ldl_solve(batch, exactly([[[2, 2]], [[1, 2]]]), t(2, 1))
    yield ormqr(t(2, 2, 3), t(2, 2), t(2, 2, 1))
    yield pinv(dominant(3, 2), atol=exactly([0.0, 9.0]))
    yield pinv(exactly([[4.0, 0.0], [0.0, 1.0]]), rtol=exactly([0.2, 0.3]))
    for strided in (dominant(2, 4, 4)[:, ::2, ::2], dominant(3, 3).mT, batch[0].expand(2, 2, 2)):
        for operator in (inv, det, cholesky, qr, pinv, matrix_exp):
            yield operator(strided)
    for sizes, mode in product([(3, 2), (2, 3), (2, 0), (0, 2)], ["complete", "r"]):
        yield qr(t(*sizes), mode)
    yield lu(t(2, 2, 3))
    for dtype in (torch.bool, torch.int64, torch.float16, torch.complex64):
        yield lu_unpack(t(2, 3, 2, dtype=dtype), ints([[3, 3], [2, 2]]))
    yield lu_unpack(t(3, 2).mT, ints([2, 2]), unpack_data=False)
    yield lu_unpack(t(3, 2).mT, t(0), unpack_pivots=False)


def _spectra() -> Iterator[Call]:
    diagonal = exactly(torch.diag(torch.tensor([1.0, 3.0, 2.0])))
    yield svd(diagonal)
    yield svd(diagonal[:2], full_matrices=True)
    yield svd(t(7, 9), compute_uv=False)
    yield svd(exactly([[0.0, 1.0, 0.0], [0.0, 2.0, 3.0], [0.0, 0.0, 4.0]]), compute_uv=False)
    yield eigh(diagonal)
    yield eigh(t(9, 9), compute_v=False)
    yield pinv(exactly([[1.0, 2.0, 3.0], [2.0, 4.0, 6.0], [0.0, 0.0, 0.0]]))
    yield svd(t(130, 3), compute_uv=False)  # More rows than a reflector's strip.
    yield sqrth(exactly([[1.0, 2.0], [2.0, 1.0]]))
    # The order of eigenvalues is free too, but on these Wick takes the same steps as LAPACK.
    for a in (
        exactly([[1.0, -4.0], [2.0, 3.0]]),
        exactly([[1.0, 0.0, 0.0], [5.0, 2.0, 0.0], [7.0, 3.0, 4.0]]),
        exactly([[1.0, 2.0, 3.0], [4.0, 5.0, 7.0], [2.0, 9.0, 1.0]], torch.float64),
        dominant(4, 4, dtype=torch.float64, shift=1),
        dominant(3, 3, dtype=torch.complex128),
        t(2, 1, 1, dtype=torch.complex64),
    ):
        yield eig(a)
        yield eigvals(a)
    yield matrix_exp(exactly([[0.0, -3.0], [3.0, 0.0]], torch.float64))
    for dtype in (torch.float16, torch.bfloat16, torch.complex64):
        yield matrix_exp(t(2, 1, 1, dtype=dtype))


def _empty() -> Iterator[Call]:
    for a in (t(0, 2, 2), t(2, 0, 0)):
        for operator in (cholesky, cholesky_inverse, inv, det, slogdet, ldl_factor, matrix_exp):
            yield operator(a)
        yield from (eigh(a), sqrth(a), eig(a), eigvals(a), polar(a), solve(a, a))
    for a in (t(2, 0), t(0, 2), t(0, 3, 2)):
        yield from (lu(a), geqrf(a), pinv(a), svd(a), svd(a, full_matrices=True))
    yield cholesky_solve(t(2, 0), dominant(2, 2))
    yield householder_product(t(3, 2), t(0))
    yield ormqr(t(2, 0), t(0), t(2, 2))
    yield check_errors(t(0, dtype=torch.int32), "linalg.inv", is_matrix=False)


def _degenerate() -> Iterator[Call]:
    """These give `info`, infinities or NaN, and no error."""
    for operator in (lu_factor, inv, det, slogdet, cholesky, ldl_factor):
        yield operator(SINGULAR)
    yield slogdet(exactly([[1j, 2], [2j, 4]]))
    yield solve(SINGULAR, exactly([1.0, 0.0]))
    yield solve_triangular(exactly([[0.0]]), exactly([[1.0, 0.0]]), upper=True)
    yield geqrf(exactly([[0.0, 1.0], [0.0, 2.0]]))
    yield cholesky(exactly([[1.0, 0.0], [math.nan, 1.0]]))
    yield inv(WITH_NAN)
    yield svd(WITH_INFINITY, compute_uv=False)
    yield eigh(exactly([[1.0, math.nan], [math.nan, 1.0]]))
    yield eigh(exactly([[math.nan]]))
    yield matrix_exp(WITH_NAN)
    yield matrix_exp(WITH_INFINITY)
    yield check_errors(ints([0, 0]), "linalg.inv", is_matrix=False)


def _refusals() -> Iterator[Call]:
    a, pivots = dominant(2, 2), ints([1, 2])
    singular = "is zero; the matrix must not be singular"
    not_finite = "the matrix holds NaN or an infinity; it must be finite"
    for call, message in [
        (inv(t(2)), "linalg.inv: a tensor of rank 1; a matrix needs at least 2"),
        (det(t(2, 3)), "linalg.det: sizes [2, 3]; the matrices must be square"),
        (
            geqrf(t(2, 2, dtype=torch.float16)),
            "geqrf: dtype float16; it must be float32, float64, complex64 or complex128",
        ),
        (
            solve(a, t(2, 1, dtype=torch.float64)),
            "linalg.solve: B has dtype float64; it must be float32",
        ),
        (solve(a, t(3, 1)), "linalg.solve: B has sizes [3, 1]; it must hold matrices of 2 rows"),
        (
            solve(a, t(2), left=False),
            "linalg.solve: B holds vectors; with left false it must hold matrices",
        ),
        (
            cholesky_solve(t(3, 2, 1), t(2, 2, 2)),
            "cholesky_solve: sizes 2 and 3 in dimension -1; they must match, or one must be 1",
        ),
        (inv(SINGULAR, check_errors=True), f"linalg.inv: pivot 2 of the input {singular}"),
        (solve(SINGULAR, a, check_errors=True), f"linalg.solve: pivot 2 of the input {singular}"),
        (
            ldl_factor(SINGULAR, check_errors=True),
            f"linalg.ldl_factor: pivot 2 of the input {singular}",
        ),
        (
            check_errors(ints([0, 3]), "linalg.inv", is_matrix=False),
            f"linalg.inv: pivot 3 of batch element 1 {singular}",
        ),
        (
            cholesky(SINGULAR, check_errors=True),
            "linalg.cholesky: the leading minor of order 2 of the input is not positive; "
            "the matrix must be positive-definite",
        ),
        (cholesky_inverse(exactly([[0.0]])), f"cholesky_inverse: diagonal element 1 {singular}"),
        (lu(a, pivot=False), "linalg.lu_factor: pivot is false; the CPU always pivots"),
        (lu_solve(a, ints([0, 1]), a), "linalg.lu_solve: a pivot of 0; it must be from 1 to 2"),
        (lu_unpack(a, ints([3, 1])), "lu_unpack: a pivot of 3; it must be from 1 to 2"),
        (lu_unpack(a, pivots[:1]), "lu_unpack: pivots has sizes [1]; they must be [2]"),
        (
            ldl_solve(a, ints([-3, -3]), a),
            "linalg.ldl_solve: a pivot of -3; its magnitude must be from 1 to 2",
        ),
        (qr(a, "full"), "linalg.qr: mode 'full'; it must be 'reduced', 'complete' or 'r'"),
        (
            householder_product(t(2, 3), t(2)),
            "linalg.householder_product: sizes [2, 3] and 2 reflectors; "
            "it needs rows >= columns >= reflectors",
        ),
        (ormqr(a, t(1), a), "ormqr: tau has sizes [1]; they must be [2]"),
        (
            ormqr(a, t(2), t(1, 2, 2)),
            "ormqr: sizes [2, 2] and [1, 2, 2]; all but the last two must match",
        ),
        (svd(WITH_NAN), "linalg.svd: the matrix holds NaN; it must be finite"),
        (svd(a, driver="gesvd"), "linalg.svd: driver 'gesvd'; only CUDA has a choice of driver"),
        (pinv(a, atol=exactly(1j)), "linalg.pinv: a tolerance of dtype complex64; it must be real"),
        (polar(t(2, 3)), "linalg.polar: sizes [2, 3]; it needs rows >= columns"),
        (eigh(WITH_NAN), f"linalg.eigh: {not_finite}"),
        (eigh(WITH_INFINITY, compute_v=False), f"linalg.eigh: {not_finite}"),
        (eigh(a, "Lower"), "linalg.eigh: UPLO 'Lower'; it must be 'L' or 'U'"),
        (eig(WITH_INFINITY), f"linalg.eig: {not_finite}"),
    ]:
        yield call.invalid(message)
    yield pinv(WITH_INFINITY).unsupported(
        "linalg.pinv: the matrix holds an infinity; it must be finite"
    )
    for lone in ([1, -2], [-1, 2]):
        yield ldl_solve(a, ints(lone), a).against_contract(
            "linalg.ldl_solve: a lone negative pivot; they must come in pairs"
        )


def cases() -> Iterator[Call]:
    for dtype in DTYPES:
        yield from _each_dtype(dtype)
    for dtype in (torch.float32, torch.complex64):
        yield from _options(dtype)
    for rows in (_shapes, _spectra, _empty, _degenerate, _refusals):
        yield from rows()
