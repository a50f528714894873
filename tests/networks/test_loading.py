"""Loading JAX beside other threads."""

import os
import subprocess
import sys

PROGRAM = """
import os
import drillwise.forecasting.blend
before = set(os.environ)
import drillwise.networks.steps
print(*sorted(set(os.environ) - before))
"""


def test_loading_jax_adds_nothing_to_the_environment():
    fresh = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "TPU_", "XLA_"))}
    added = subprocess.check_output([sys.executable, "-c", PROGRAM], env=fresh, text=True)
    assert added.split() == []
