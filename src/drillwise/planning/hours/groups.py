"""Training groups: those with hours in a subject, parted by forecast level."""

import polars as pl

from drillwise.settings.planning import PlanningSettings

SMALLEST_GROUP = 5


def group_number(settings: PlanningSettings) -> pl.Expr:
    """Equal groups by forecast level, so that no instructor has more trainees than another."""
    own = {name: it.instructors for name, it in settings.subjects.items() if it.instructors}
    instructors = pl.col("subject").replace_strict(own, default=settings.instructors)
    level = pl.when(pl.col("hours") > 0).then(
        pl.col("predicted") * (2 * pl.col("higher_is_better").cast(pl.Int8) - 1)
    )
    n_trainees = level.count().over("subject")
    n_groups = pl.min_horizontal(instructors, n_trainees // SMALLEST_GROUP).clip(1)
    return ((level.rank("ordinal").over("subject") - 1) * n_groups // n_trainees + 1).cast(pl.Int32)


def groups_of(rows: pl.DataFrame) -> pl.DataFrame:
    """As in `Plan.groups`."""
    higher, predicted = pl.col("higher_is_better").first(), pl.col("predicted")
    return (
        rows.drop_nulls("group")
        .group_by("subject", "group")
        .agg(
            trainees=pl.len(),
            hours=pl.col("hours").sum(),
            weakest=pl.when(higher).then(predicted.min()).otherwise(predicted.max()),
            strongest=pl.when(higher).then(predicted.max()).otherwise(predicted.min()),
        )
        .sort("subject", "group")
    )
