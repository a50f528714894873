"""Cross-DeepFM and the networks it is compared with: arrays in, arrays out.

Only `training` loads JAX, and only `regressor` loads scikit-learn.
"""

import os

from drillwise.networks.fields import Encoder, Fields
from drillwise.networks.network import Network
from drillwise.networks.options import Design, Schedule

__all__ = ["Design", "Encoder", "Fields", "Network", "Schedule"]

# JAX is loaded while other threads work. Adding to the environment then can crash one that is
# reading it, so what JAX would add is added now.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
os.environ.setdefault("TPU_SKIP_MDS_QUERY", "1")
# It would otherwise take three quarters of a card's memory when it first touches it.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
