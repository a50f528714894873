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
def linear(w: Array, h: Array) -> Array:
    """wᵀh. The compiler would leave a transposed left factor to another library, which spreads
    each product over the cores and is the slower for it. So none is, here or in the gradients."""
    return jax.lax.optimization_barrier(w.T) @ h


def _linear_gradients(factors: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    w, h = factors
    return h @ gradient.T, w @ gradient


linear.defvjp(lambda w, h: (linear(w, h), (w, h)), _linear_gradients)
