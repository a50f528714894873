"""What examiners wrote on earlier days, as evidence about later results.

Comments become hashed character n-grams, which need no dictionary and suit Chinese and English
alike. A ridge regression on them explains what the ability model missed.
"""

import numpy as np
import polars as pl
from scipy import sparse

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.rows import Points, Rows, day_key, last_before

_HASH_BITS = 14
_LONGEST_COMMENT = 300
_FIRST_IDEOGRAPH = 0x2E80
_RIDGE = 10.0
_LEAST_EVIDENCE = 2.5
"""Standard errors by which comments must help trainees that their weights never saw."""


def character_grams(texts: pl.Series) -> sparse.csr_array:
    """(n_texts, n_hashes) unit rows: runs of 1 to 3 ideographs, and of 4 or 7 characters."""
    words = texts.str.head(_LONGEST_COMMENT).str.normalize("NFKC").str.to_lowercase()
    spaced = " " + words.str.replace_all(r"[\W_]+", " ").str.strip_chars() + " "
    letters = np.frombuffer("".join(spaced).encode("utf-32-le"), np.uint32)
    text = np.repeat(np.arange(len(texts)), spaced.str.len_chars().to_numpy())
    rows, columns, hashes = [], [], np.zeros_like(letters)
    for size in range(1, 8):
        ends = slice(size - 1, None)
        hashes = (hashes[: len(letters[ends])] + letters[ends]) * np.uint32(2654435761)
        starts = slice(len(hashes))
        wanted = np.where(letters[starts] >= _FIRST_IDEOGRAPH, size <= 3, size in (4, 7))
        wanted &= text[starts] == text[ends]
        rows.append(text[starts][wanted])
        columns.append(hashes[wanted] >> (32 - _HASH_BITS))
    row = np.concatenate(rows)
    values = (np.bincount(row)[row] ** -0.5).astype(np.float32)
    shape = (len(texts), 1 << _HASH_BITS)
    return sparse.csr_array((values, (row, np.concatenate(columns))), shape=shape)


def latest_comments(said: Points, text: Indices, n_texts: int, now: Points) -> sparse.csr_array:
    """For each row, the mean of the comments of the last earlier day that has any: first in
    any subject, then in the row's own."""
    if n_texts == 0:
        return sparse.csr_array((len(now), 0), dtype=np.float32)
    halves = []
    n_subjects = max(said.subject.max(), now.subject.max(initial=0)) + 1
    for owners, owner in (
        (said.series, now.series),
        (said.person * n_subjects + said.subject, now.person * n_subjects + now.subject),
    ):
        _, visit, counts = np.unique(
            day_key(owners, said.day), return_inverse=True, return_counts=True
        )
        shares = (counts[visit] ** -0.5).astype(np.float32)
        visits = sparse.csr_array((shares, (visit, text)), shape=(len(counts) + 1, n_texts))
        last = last_before(owners, said.day, owner, now.day)
        halves.append(visits[np.append(visit, len(counts))[last]])
    return sparse.hstack(halves, format="csr")


def comment_shift(weights: Floats, rows: Rows) -> Floats:
    """`weights` are (2, n_hashes), or empty where comments told nothing."""
    if weights.size == 0:
        return np.zeros(len(rows.points))
    return rows.earlier_comments @ (rows.comment_grams @ weights.T).T.ravel()


def fit_comments(rows: Rows, residuals: Floats, fold: Indices) -> tuple[Floats, Floats]:
    """The weights, and each row's shift by weights that never saw its trainee."""
    nothing = np.empty(0), np.zeros(len(residuals))
    if rows.earlier_comments.nnz == 0:
        return nothing
    from scipy.sparse.linalg import aslinearoperator, lsqr

    grams = aslinearoperator(sparse.block_diag([rows.comment_grams] * 2, format="csr"))
    by_fold, shift = [], np.zeros(len(residuals))
    for number in np.unique(fold):
        out = fold == number
        design = aslinearoperator(rows.earlier_comments[~out]) @ grams
        by_fold.append(lsqr(design, residuals[~out], damp=_RIDGE**0.5, iter_lim=25)[0])
        shift[out] = rows.earlier_comments[out] @ (grams @ by_fold[-1])
    # One trainee's rows share their comments, so each trainee counts as one witness.
    agreement = np.bincount(rows.points.person, shift * residuals)
    if agreement.sum() <= _LEAST_EVIDENCE * np.linalg.norm(agreement):
        return nothing
    trust = min(agreement.sum() / (shift @ shift), 1.5)
    return trust * np.mean(by_fold, axis=0).reshape(2, -1), trust * shift
