"""How JAX compiles, for which device, and where it keeps the result for the next process."""

import os
import warnings
from contextlib import suppress
from typing import Any

import jax
from platformdirs import user_cache_path

COMPILER_OPTIONS = {
    # A step is too short to share: where cores have no cache in common, two are slower than one.
    "xla_cpu_multi_thread_eigen": False,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_prefer_vector_width": 512,
}
_FEWEST_WEIGHTS_FOR_A_GPU = 50_000


def device_for(n_weights: int) -> Any:
    """A small network's step is over before a GPU has been told of it."""
    return jax.devices(None if n_weights >= _FEWEST_WEIGHTS_FOR_A_GPU else "cpu")[0]


def keep_compilations() -> None:
    """The cache holds programs, never data. Without it training merely starts a second later."""
    if jax.config.values["jax_compilation_cache_dir"]:
        return
    folder = user_cache_path("drillwise", appauthor=False) / "compiled"
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_compilation_cache_max_size", 100 * 2**20)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
