"""Cross-DeepFM and the networks it is compared with: arrays in, arrays out.

Only `training` loads JAX, and only `regressor` loads scikit-learn.
"""

from drillwise.networks.fields import Encoder, Fields
from drillwise.networks.network import Network
from drillwise.networks.options import Design, Schedule

__all__ = ["Design", "Encoder", "Fields", "Network", "Schedule"]
