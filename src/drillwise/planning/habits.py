"""Which subjects a trainee takes, where no standard says.

A subject applies unless something about the trainee seldom goes with it: their sex, their unit,
another subject of theirs. In a random sample of results nothing does, so all subjects apply.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtr

from drillwise.forecasting.distribution import Mask
from drillwise.records import Records

TRAITS = {"sex": 0.05, "category": 1e-3, "study_year": 1e-3, "enrolment_year": 1e-3, "unit": 1e-4}
"""Roster columns, each with the chance below which a gap is no accident of sampling."""
SELDOM = 0.4
"""Of the rate among everyone else."""
MOST_SUBJECTS = 40
"""A trainee to whom more could apply is choosing from a catalogue, and keeps their own."""
NEWCOMER_SUBJECTS = 10
_CELLS = 4_000_000


def usual_subjects(records: Records, subjects: pl.Series) -> pl.DataFrame:
    """Pairs of `trainee` and `subject`, as indices into the roster and into `subjects`."""
    sittings = records.results.select(
        trainee=pl.col("trainee").cast(pl.Enum(records.trainees["trainee"])).to_physical(),
        subject=pl.col("subject").cast(pl.Enum(subjects), strict=False).to_physical(),
        round="_round_order",
    ).drop_nulls()
    shape = records.trainees.height, len(subjects)
    takes = _marks(sittings["trainee"], sittings["subject"], shape)
    clashes = _seldom_together(takes, takes, 1e-4)
    np.fill_diagonal(clashes, 0)
    size = _CELLS // len(subjects) + 1
    blocks = [slice(start, start + size) for start in range(0, shape[0], size)]
    own = _still_taken(sittings, takes, clashes, blocks)
    traits = [(own, clashes), *_roster_traits(records.trainees, takes)]
    n_rounds, miss_rate = _attendance(sittings, shape)

    def open_to(people: slice) -> Mask:
        return np.equal(sum(has[people] @ rules_out for has, rules_out in traits), 0)

    n_takers = takes.sum(axis=0)
    take_up = n_takers / np.maximum(
        sum(open_to(people)[n_rounds[people] > 0].sum(axis=0) for people in blocks), n_takers
    )
    is_elective = take_up < SELDOM * np.median(take_up[takes.indices])
    commonest_first = np.argsort(-n_takers, kind="stable")

    pairs = []
    for people in blocks:
        rounds = n_rounds[people, None]
        skipped = (rounds > 1) & (miss_rate**rounds < 0.01)
        added = open_to(people) & ~is_elective & ~skipped
        too_many = added.sum(axis=1, keepdims=True) > MOST_SUBJECTS
        place = added[:, commonest_first].cumsum(axis=1)[:, commonest_first.argsort()]
        added &= ~too_many | ((rounds == 0) & (place <= NEWCOMER_SUBJECTS))
        applies = added | (own[people].toarray() > 0)
        applies[~applies.any(axis=1), commonest_first[0]] = True
        trainee, subject = np.nonzero(applies)
        pairs.append(pl.DataFrame({"trainee": trainee + people.start, "subject": subject}))
    return pl.concat(pairs)


def _marks(rows: pl.Series, columns: pl.Series, shape: tuple[int, int]) -> sparse.csr_array:
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows.to_numpy(), columns.to_numpy())), shape).sign()


def _still_taken(
    sittings: pl.DataFrame,
    takes: sparse.csr_array,
    clashes: NDArray[np.float32],
    blocks: list[slice],
) -> sparse.csr_array:
    """Each trainee's subjects, less those of a course that they have left for another."""
    latest = sittings.filter(pl.col("round") == pl.col("round").max().over("trainee"))
    now = _marks(latest["trainee"], latest["subject"], takes.shape)
    kept = [now[people] + takes[people] * (now[people] @ clashes == 0) for people in blocks]
    return sparse.vstack(kept, format="csr")


def _roster_traits(
    roster: pl.DataFrame, takes: sparse.csr_array
) -> list[tuple[sparse.csr_array, NDArray[np.float32]]]:
    traits = []
    for name, significance in TRAITS.items():
        known = roster.select(code=pl.col(name).rank("dense") - 1).with_row_index().drop_nulls()
        if (n_values := known["code"].n_unique()) > 1:
            has = _marks(known["index"], known["code"], (roster.height, n_values))
            traits.append((has, _seldom_together(has, takes, significance)))
    return traits


def _seldom_together(
    has: sparse.csr_array, takes: sparse.csr_array, significance: float
) -> NDArray[np.float32]:
    """(n_traits, n_subjects) 1 where those with a trait take a subject far less than others."""
    tested = takes.sum(axis=1) > 0
    together = (has.T @ takes).toarray().astype(float)
    n_with = np.broadcast_to((has.T @ tested.astype(float))[:, None], together.shape)
    others_rate = (takes.sum(axis=0) - together) / (tested.sum() - n_with + 1)
    seldom = together < SELDOM * others_rate * n_with
    chance = bdtr(together[seldom], n_with[seldom].astype(int), others_rate[seldom])
    seldom[seldom] = chance < significance
    return seldom.astype(np.float32)


def _attendance(
    sittings: pl.DataFrame, shape: tuple[int, int]
) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
    """Each trainee's number of rounds, and the share of trainees' rounds without each subject."""
    attended = sittings.select("trainee", "round").unique()["trainee"].to_numpy()
    taken = np.bincount(sittings.unique()["subject"].to_numpy(), minlength=shape[1])
    return np.bincount(attended, minlength=shape[0]), 1 - taken / (len(attended) + 1)
