"""Each senior's chance of the total that they need in their final year."""

from dataclasses import replace

import numpy as np
import polars as pl

from drillwise.planning.outlook import Outlook
from drillwise.planning.prospects import N_DRAWS
from drillwise.records import Records, roster
from drillwise.standards import Grades, Standard
from drillwise.standards.ladders import least_that_rounds_to


def with_graduation_chances(
    grades: Grades, records: Records, standard: Standard, outlook: Outlook
) -> Grades:
    """With a `chance` in `graduation` for those whose next test is in their final year."""
    prospects, scorer = outlook.prospects, outlook.prospects.scorer
    if grades.graduation is None or scorer is None:
        return grades
    people = outlook.trainees.select("trainee", date=pl.lit(outlook.date, pl.Date))
    people = people.join(grades.graduation, on="trainee", how="left", maintain_order="left")
    year = roster.values_on_day(records, people.select("trainee", "date"))["study_year"]
    is_final = (year >= standard.rules.years) & people["needed"].is_not_null()
    line = least_that_rounds_to(people["needed"].fill_null(0).to_numpy(), scorer.decimals)
    # Only the total counts towards graduation, whichever events fall short.
    by_total = replace(
        scorer,
        pass_total=line,
        must_pass=np.zeros_like(scorer.must_pass),
        fixed_ok=np.ones_like(scorer.fixed_ok),
    )
    prospects, chance = replace(prospects, scorer=by_total), np.full(people.height, np.nan)
    for shard in prospects.shards(N_DRAWS, np.flatnonzero(is_final.fill_null(False))):
        chance[shard] = prospects.take(shard).chances().overall
    chances = people.select("trainee", chance=pl.Series(chance, nan_to_null=True))
    return replace(grades, graduation=grades.graduation.update(chances, on="trainee"))
