"""Quicker forms of JAX's own dropout, random numbers and matrix product."""

import jax
import jax.numpy as jnp
import numpy as np

from drillwise.networks.layers import Array


def dropout(units: Array, layer: int, *, rate: Array, seed: Array) -> Array:
    bits = random_bits(units.shape, seed + jnp.uint32(layer * units.size))
    return jnp.where(bits >= (rate * 2.0**32).astype(jnp.uint32), units * (1 / (1 - rate)), 0)


def random_bits(shape: tuple[int, ...], seed: Array) -> Array:
    """A hash of each place: a few instructions, which fuse with whatever uses them."""
    bits = jnp.arange(np.prod(shape), dtype=jnp.uint32).reshape(shape)
    bits = (bits + seed) * jnp.uint32(0x9E3779B1)
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    return (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)


@jax.custom_vjp
def matmul(a: Array, b: Array) -> Array:
    return a @ b


def _matmul_gradients(factors: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    # Transposing first and then multiplying takes a third less time on a CPU than doing both at
    # once, which the compiler would prefer.
    a, b = factors
    return gradient @ b.T, jax.lax.optimization_barrier(a.T) @ gradient


matmul.defvjp(lambda a, b: (a @ b, (a, b)), _matmul_gradients)
