"""Checking the subjects and trainees that the planning settings name."""

from collections.abc import Mapping
from difflib import get_close_matches

from drillwise.errors import InputError
from drillwise.records import Records
from drillwise.settings.planning import PlanningSettings, TraineeLimits
from drillwise.settings.reading import SubjectSettings


def resolved(
    settings: PlanningSettings,
    records: Records,
    subjects: Mapping[str, SubjectSettings] | None = None,
) -> PlanningSettings:
    """The settings with subjects' names in place of their codes, and of the names that the
    settings' `subjects` join to them. Unknown names are errors."""
    names = {code: name for name, code in records.subjects["subject", "_code"].iter_rows() if code}
    names |= {name: name for name in records.subjects["subject"]}
    joined = {name: own.same_as for name, own in (subjects or {}).items()}
    names |= {name: names[other] for name, other in joined.items() if other in names}

    def subject(name: str) -> str:
        if name not in names:
            raise InputError(
                "The plan's settings name an unknown subject, “{name}”. The nearest are: {known}.",
                name=name,
                known=", ".join(get_close_matches(name, names, 3, 0)),
            )
        return names[name]

    def own(limits: TraineeLimits) -> TraineeLimits:
        pinned = limits.pinned and {subject(name): hours for name, hours in limits.pinned.items()}
        ended = {subject(name): when for name, when in limits.exemption_ended.items()}
        return limits.model_copy(
            update={
                "exempt": limits.exempt and list(map(subject, limits.exempt)),
                "exemption_ended": ended,
                "injured": list(map(subject, limits.injured)),
                "pinned": pinned,
            }
        )

    if settings.trainees:
        for unknown in sorted(settings.trainees.keys() - set(records.trainees["trainee"])):
            raise InputError(
                "The plan's settings name an unknown trainee, “{name}”. Use the id that "
                "`drillwise check` shows.",
                name=unknown,
            )
    facilities = {
        name: facility.model_copy(update={"subjects": list(map(subject, facility.subjects))})
        for name, facility in settings.facilities.items()
    }
    activities = {
        name: activity.model_copy(update={"subjects": list(map(subject, activity.subjects))})
        for name, activity in settings.activities.items()
    }
    return settings.model_copy(
        update={
            "activities": activities,
            "subjects": {subject(name): limits for name, limits in settings.subjects.items()},
            "facilities": facilities,
            "trainees": {trainee: own(limits) for trainee, limits in settings.trainees.items()},
        }
    )
