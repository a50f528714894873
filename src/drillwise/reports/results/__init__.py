"""The results of the test just held: the pack, cards, blank sheets and filled-in templates."""

from drillwise.reports.results.making import make_pack
from drillwise.reports.results.pack import Pack
from drillwise.reports.results.writing import write_pack

__all__ = ["Pack", "make_pack", "write_pack"]
