"""What a table's columns show of each other: whose rows they are, and which is about which.

Nothing here is decided or changed, so no finding depends on the order in which they are asked for.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from drillwise.records.vocabulary import says
from drillwise.sheets.evidence import shapes
from drillwise.sheets.evidence.headers import OF_A_SUBJECT, OUTCOMES
from drillwise.sheets.evidence.signs import PHONE, SCHOOL_YEAR, Signs
from drillwise.sheets.grids.blocks import Block
from drillwise.values.contents import status_of
from drillwise.values.dates import readings

OF_AN_OCCASION = ("unit", "category", "attempt")
NEIGHBOURS = 20


@dataclass(eq=False)
class Survey:
    block: Block
    columns: list[Signs]
    is_called_roster: bool = False
    _owners: dict[Signs, Signs | None] = field(default_factory=dict)

    def saying(self, *words: str | None) -> list[Signs]:
        return [column for column in self.columns if column.word in words]

    @cached_property
    def ids(self) -> Signs | None:
        """The column that best tells people apart, other than by name."""
        usable = [c for c in self.columns if c.given in (None, "trainee")]
        # Ids that many people lack would lose them, where their names do not.
        n_named = max((c.cells.filled.sum() for c in self.saying("name")), default=1)
        usable = [
            c
            for c in usable
            if c.given or c.cells.filled.sum() >= 0.7 * n_named or not len(c.cells)
        ]
        said = [c for c in usable if c.word == "trainee" and not self.holds_names(c)]
        said = [c for c in said if c.given or c.content != "national ids"]
        fitting = [c for c in usable if c.content == "emails" or self._may_be_ids(c)]
        if any(c.content == "national ids" or c.word == "national_id" for c in self.columns):
            fitting = [c for c in fitting if c.is_numbering and not c.is_serial]
        return max(said or fitting, key=_fitness_as_id, default=None)

    def holds_names(self, column: Signs) -> bool:
        """Under a header such as "Student", which is over ids as often."""
        is_id = re.search(r"(?i)id|no\b|number|user|login|[号號户戶]", column.header.text)
        return column.content == "words" and not is_id and not column.given

    def _may_be_ids(self, column: Signs) -> bool:
        cells, has_names = column.cells, bool(self.saying("name", "trainee"))
        is_vague = column.is_headed("code|代码|subj(ect)?(id|no|number)?")
        if not (column.word in (None, "ignore") or is_vague) or column.date_role:
            return False
        if column.event.is_known or column.header.unit or cells.mostly(PHONE):
            return False
        is_numbering = column.word != "ignore" and (column.is_numbering or is_vague)
        n_names = max((name.cells.n_distinct for name in self.saying("name")), default=5)
        is_long = any(other is not column for other in self.saying("subject", "subject_code"))
        is_unique = not column.n_repeats
        may_repeat = cells.n_distinct >= n_names if is_numbering else is_long
        if is_vague and column.word and has_names and not is_unique:
            return False
        if column.content == "codes":
            return is_unique or may_repeat or (column.index == 0 and not has_names)
        if not cells.mostly(r"[A-Za-z]*\d+") or not (is_unique or may_repeat):
            return False
        if column.is_serial or not cells.mostly(r"\d{3,}"):
            return is_numbering and column.index == 0 and not has_names
        # Ids are handed out in turn, where results scatter.
        numbers = np.unique(cells.numbers[cells.numbers > 100])
        is_run = len(numbers) >= 5 and np.mean(np.diff(numbers) == 1) > 0.8
        leads = column.index == 0 and (has_names or cells.mostly(r"\d{5,}") or len(cells) < 5)
        return is_numbering or (is_unique and bool(leads or is_run or column.word == "ignore"))

    @cached_property
    def names(self) -> list[Signs]:
        """Under any header, words that are as many as the people are not a kind of anything."""
        said = [
            c for c in self.saying("name", "trainee") if c.word == "name" or self.holds_names(c)
        ]
        said, ids = [column for column in said if column.content or not len(column.cells)], self.ids

        def fits(column: Signs) -> bool:
            cells = column.cells
            if column.content != "words" or column.is_outcome or not cells.mostly(r"\D{2,40}"):
                return False
            if ids is None:
                is_leading = column.index < 3 and cells.n_distinct >= 0.08 * len(cells)
                is_many = cells.n_distinct >= 0.8 * len(cells) or (
                    is_leading and cells.n_distinct > 7
                )
                return is_many and cells.n_distinct > 2 and not column.names_events
            is_own = shapes.n_repeats(ids.cells, cells) >= 0.95 * ids.n_repeats
            return is_own and cells.n_distinct >= max(0.8 * ids.cells.n_distinct, 3)

        return said or [c for c in self.saying(None) if not c.given and fits(c)][:1]

    @cached_property
    def person(self) -> Signs | None:
        national = [c for c in self.columns if "national" in f"{c.content} {c.word}"]
        return self.ids or next(iter(national or self.names), None)

    @cached_property
    def candidates(self) -> list[Signs]:
        """The columns that could hold results."""
        return [
            column
            for column in self.saying(None, "score")
            if column.is_outcome and (column.header.text or self.block.is_headless)
            if column is not self.ids
            and (column.word or column.event.is_known or not column.is_serial)
        ]

    @cached_property
    def pairs(self) -> dict[Signs, Signs]:
        """Chosen and alternate events: by each column of results, the one that names its events."""
        found = {
            score: naming
            for naming, score in pairwise(self.columns)
            if score.word == "score" and score.is_outcome and naming.word != "score"
            if naming.word == "instead" or (naming.content == "words" and naming.names_events)
        }
        n_events = sum(c.event.is_known and c not in found for c in self.candidates)
        return found if len(found) + bool(n_events) > 1 else {}

    @cached_property
    def _naming(self) -> Signs | None:
        said = [c for c in self.saying("subject", "subject_code") if c is not self.ids]
        said = [column for column in said if not column.header.is_retest]
        if said or self.person is None:
            return max(said, key=_fitness_as_naming, default=None)
        # Under any header: words that differ within a trainee, beside one column of results.
        measures = [c for c in self.candidates if not any(c.header.occasion)]
        measures += [c for c in self.saying("points") if c.stem]
        if len(measures) > 2 or any(c.event.is_known and not c.event.is_vague for c in measures):
            return None
        for column in [*self.saying(None, "name"), *self.saying(*OF_AN_OCCASION)]:
            # 50米 and 1000米 look like results, but stand before the column that is headed as such.
            is_before = any(c.word == "score" and c.index > column.index for c in measures)
            may_name = column.content in ("words", "codes") or (is_before and column.names_events)
            if (
                may_name
                and not (column.given or column.header.is_retest)
                and column not in (self.person, *self.names)
            ):
                is_unit = column.word in OF_AN_OCCASION  # a station, which may be an event
                if self.differs_in_a_sitting(column) or (column.names_events and not is_unit):
                    return column
        return None

    def differs_in_a_sitting(self, column: Signs) -> bool:
        same = [c.cells for c in (self.person, *self.saying("date", "round")) if c]
        n_repeats = shapes.n_repeats(*same) if self.person else 0
        is_usual = n_repeats > 0.2 * min(len(column.cells), 5000)
        return is_usual and shapes.n_repeats(*same, column.cells) < 0.8 * n_repeats

    @cached_property
    def namings(self) -> list[Signs | None]:
        return [self.naming, *self.pairs.values()]

    @cached_property
    def naming(self) -> Signs | None:
        """The column that names each row's subject, which only a long table has."""
        is_plain = self._naming and (
            self._naming.given or not self.candidates or self.is_tidy or self.is_log
        )
        return self._naming if not self.pairs and (self.long_results or is_plain) else None

    @property
    def is_log(self) -> bool:
        """Hours of training, as against a course's hours beside its marks."""
        has_marks = any(c.header.is_exact or c.given for c in self.saying("score", "points"))
        has_totals = any(says("course_total", c.label) for c in self.saying("derived"))
        return bool(self.saying("hours")) and not (has_marks or has_totals)

    @property
    def is_tidy(self) -> bool:
        return {"trainee", "subject"} <= {column.label for column in self.columns}

    @cached_property
    def long_results(self) -> list[Signs]:
        """Mostly one column; but several may be dates, rounds, attempts, or times beside counts."""
        if self._naming is None or self.pairs or self.is_log:
            return []
        candidates = [column for column in self.candidates if column is not self._naming]
        if given := [column for column in self.columns if column.given == "score"]:
            return [c for c in candidates if c in given or (not c.given and any(c.header.occasion))]
        worded = [c for c in self.saying("score") if c.content or len(c.cells) == 0]
        unknown = [column for column in candidates if column.word is None]
        has_parts = self.differs_in_a_sitting(self._naming)
        unknown = [c for c in unknown if not has_parts or self.differs_in_a_sitting(c)] or unknown
        if any(c.event.is_known for c in candidates) and (
            self._naming.names_events or not has_parts
        ):
            return []
        has_plain = any(c.header.unit or not c.header.name for c in worded if not c.header.round)
        if not has_plain and (total := self._course_total(unknown)):
            return [total]
        occasions = [c for c in candidates if any(c.header.occasion) and (c.word or not c.stem)]
        worded = [column for column in worded if column not in occasions]
        worded = [column for column in worded if column.content != "grades"] or worded
        raw = [c for c in worded if c.header.is_raw] or worded[:1]
        raw = [c for c in raw if c.header.is_exact][:1] or raw
        # A second column of results is filled where the first is not, as times beside counts are.
        apart = [c for c in raw[1:] if (c.cells.filled & raw[0].cells.filled).mean() < 0.2]
        if raw or occasions:
            return [*raw[:1], *apart, *occasions]
        points, unknown = self.saying("points"), [] if self.is_tidy else unknown
        if len(unknown) == 1 and (not points or points[0].index == unknown[0].index + 1):
            return unknown  # a result comes before its points
        graded = [column for column in self.saying("grade") if column.is_outcome]
        return (points or graded)[:1] or unknown * has_parts

    def _course_total(self, unknown: list[Signs]) -> Signs | None:
        """The total of a row's coursework and exam, rather than of a trainee's subjects."""
        totals = [c for c in self.columns if c.is_outcome and says("course_total", c.label)]
        if not totals or self.person is None:
            return None
        if self.person.n_repeats:
            n_same = shapes.n_repeats(self.person.cells, totals[-1].cells)
            return totals[-1] if n_same < 0.8 * self.person.n_repeats else None
        return totals[-1] if len(unknown) <= 1 else None

    @cached_property
    def namesakes(self) -> dict[str, list[Signs]]:
        found = defaultdict(list)
        for column in self.columns:
            if column.stem and column.rawness >= 0 and column not in self.pairs:
                found[column.stem].append(column)
        return found

    def owner(self, column: Signs) -> Signs | None:
        """The column of results that this one is about, as its points or its date are."""
        if column not in self._owners:
            is_free = self.naming is None and column.word in (None, *OF_A_SUBJECT)
            is_free &= column.given != "score" and column not in self.pairs
            find = self._named_owner if column.stem else self._bare_owner
            self._owners[column] = find(column) if is_free else None
        return self._owners[column]

    def _named_owner(self, column: Signs) -> Signs | None:
        stem, own = column.stem, column.header
        is_verdict = column.word is None and column.content == "grades"
        if column.word is None and not is_verdict:
            return None

        def is_partly(other: str) -> bool:
            return other in stem or stem in other

        stems = [stem] if column.word == "score" else [stem, *filter(is_partly, self.namesakes)]
        for name in stems:
            rawer = [
                other
                for other in self.namesakes.get(name, ())
                if other is not column
                and (other.rawness > 3 if is_verdict else _is_rawer(other, column))
                if other.content == "measures" or not is_verdict
                if own.occasion[:2] in (other.header.occasion[:2], (None, None))
                if own.is_retest == other.header.is_retest and not own.attempt
            ]
            if rawer:
                return min(rawer, key=lambda other: abs(other.index - column.index + 0.5))
        # Points may be under another name, as "MDL points" after "Deadlift" are.
        last = self.columns[max(column.index - 1, 0)]
        is_akin = last.header.is_raw or is_partly(last.stem)
        is_points = column.word == "points" or (column.rawness == 2 and is_akin)
        is_next = is_points and last.stem and last.rawness >= 3
        return last if is_next and shapes.moves_with(column.cells, last.cells) else None

    def _bare_owner(self, column: Signs) -> Signs | None:
        """A bare 得分 is about the subject before it, if each has one; if not, about them all."""
        latest, header = self.latest_before(column), column.header
        if latest is None or column.word not in OUTCOMES or any(header.occasion):
            return None
        if header.is_raw and not header.is_exact:
            return None
        n_alike = sum(not other.stem for other in self.saying(column.word))
        is_alone = len(self.namesakes) == 1 and latest.index == column.index - 1
        return latest if n_alike > 1 or is_alone else None

    def latest_before(self, column: Signs) -> Signs | None:
        for other in reversed(self.columns[: column.index]):
            if other.word in ("derived", "height_cm", "weight_kg", "attribute"):
                break
            if other.stem and other.rawness >= 0:
                return self.owner(other) or other
        return None

    @cached_property
    def wide_results(self) -> list[Signs]:
        """The candidates that are about no other column, in a table with one for each subject."""
        return [] if self.naming else [c for c in self.candidates if not self.owner(c)]

    @cached_property
    def has_named_results(self) -> bool:
        return any(column.stem and not column.is_vague_grade for column in self.wide_results)

    @cached_property
    def scored(self) -> set[Signs | None]:
        return {self.owner(column) for column in self.saying(*OUTCOMES)}

    @cached_property
    def last_resort(self) -> Signs | None:
        """Points, a grade or a total are the results where a table has no other."""
        if self.naming or self.wide_results or self.is_called_roster:
            return None
        found = (c for word in ("points", "grade", "derived") for c in self.saying(word))
        fitting = (c for c in found if c.is_outcome and not (c.stem and c.word != "derived"))
        return next((c for c in fitting if not c.has(SCHOOL_YEAR) and not c.is_serial), None)

    def adds_up(self, column: Signs) -> bool:
        """Whether it is a total, a mean or a rank of its neighbours."""
        near = [c for c in self.columns if abs(c.index - column.index) <= NEIGHBOURS]
        results = [c for c in near if c in self.wide_results]
        groups = (
            [c for c in results if c.index < column.index],
            [c for c in results if c.index > column.index],
            [c for c in near if c.word == "points" and c is not column],
        )
        is_total = (shapes.is_total_of(column.cells, [c.cells for c in part]) for part in groups)
        return any(is_total) or (len(results) > 1 and shapes.is_ranking(column.cells))

    def is_weighted(self, column: Signs) -> bool:
        """Whether it is made from the results just before it, or leads all that it is made from."""
        marks = [c for c in self.wide_results if c.content == "measures"]
        before = [c for c in marks if c.index < column.index]
        runs = [before[-n:] for n in {2, 3, 5, 8, NEIGHBOURS}] if before else [marks[1:NEIGHBOURS]]
        return any(shapes.is_weighted_from(column.cells, [c.cells for c in run]) for run in runs)

    def may_hold_dates(self, column: Signs) -> bool:
        year, cells = self.block.captions[0].year, column.cells
        return cells.share(lambda text: not (readings(text, year) or status_of(text))) <= 0.5

    def leads_named_results(self, column: Signs) -> bool:
        return column is self.wide_results[0] and self.has_named_results

    @cached_property
    def has_finer_results(self) -> bool:
        return not all(column.is_rating or column.is_vague_grade for column in self.wide_results)

    def is_among_keys(self, column: Signs) -> bool:
        """Numbers before the id or the name, with results after, describe people."""
        last = max((c.index for c in (self.ids, *self.names) if c), default=0)
        n_after = sum(c.index > last for c in self.wide_results)
        return column.index < last and 2 * n_after >= len(self.wide_results)

    def is_outdone(self, column: Signs) -> bool:
        """Whether it is one attempt of several, of which another column has the best."""
        if not column.header.attempt:
            return False
        stem = column.stem or (self.latest_before(column) or column).stem
        return any(c.header.is_best and c.stem in (stem, "") for c in self.candidates)


def _fitness_as_id(column: Signs) -> tuple[bool, ...]:
    is_filled = int(np.count_nonzero(column.cells.filled)) > 0.5 * len(column.cells)
    is_vague = column.is_headed("id|编号|username") or column.content == "emails"
    return bool(column.given), is_filled, not column.is_serial, not is_vague, column.header.is_exact


def _fitness_as_naming(column: Signs) -> tuple[int, ...]:
    is_named = column.word == "subject" and column.content not in ("codes", "measures")
    return bool(column.given), is_named, column.header.is_exact, column.cells.n_distinct


def _is_rawer(first: Signs, second: Signs) -> bool:
    """Of two fields under one subject that are worded alike, the first is its result."""
    are_fields = first.label != second.label and first.header.detail == second.header.detail
    is_first = are_fields and first.rawness == second.rawness < 4 and first.index < second.index
    return is_first or first.rawness > second.rawness
