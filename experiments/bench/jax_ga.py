"""Figure 1's GA in JAX: one word per genome, 13 table look-ups per evaluation, under jit, vmap and scan."""

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

BATCH = 20  # the fastest of 1, 5, 10, 20, 50, 200 and 1,000
MOST_FLIPS = 128  # A generation has 64 on average, and more than this once in 10^12.
ONE = np.uint64(1)


def run(tables, seed):
    keys = jax.random.split(jax.random.key(seed), len(tables))
    batches = [_batch(tables[i : i + BATCH], keys[i : i + BATCH]) for i in range(0, len(tables), BATCH)]
    return np.concatenate(batches)


def _window_tables(tables):
    """Five blocks share each window of 8 loci. Locus 0 is the highest bit."""
    padded = jnp.pad(tables.astype(jnp.float32), ((0, 1), (0, 0))).reshape(13, 5, 16)
    return sum(padded[:, block, (np.arange(256) >> (4 - block)) & 15] for block in range(5))


def _evaluate(windows, genomes):
    total = 0
    for window in range(13):
        turned = genomes << np.uint64(5 * window) | genomes >> np.uint64(64 - 5 * window)
        total += windows[window].at[(turned >> np.uint64(56)).astype(jnp.int32)].get(mode="promise_in_bounds")
    return total


def _below(bits, bound):
    return (bits.astype(jnp.uint64) * np.uint64(bound) >> np.uint64(32)).astype(jnp.int32)


def _flips(key):
    """Geometric gaps between the flipped bits of a whole population."""
    chances = jax.random.uniform(key, (MOST_FLIPS,), jnp.float32)
    places = jnp.cumsum((jnp.log1p(-chances) / np.float32(np.log(0.99))).astype(jnp.int32) + 1) - 1
    return (
        jnp.zeros(100, jnp.uint64).at[places >> 6].add(ONE << (places & 63).astype(jnp.uint64), mode="drop")
    )


def _trial(tables, key):
    windows = _window_tables(tables)

    def generation(genomes, keys):
        best, chosen = jax.lax.top_k(_evaluate(windows, genomes), 20)
        choice = _below(jax.random.bits(keys[0], (100,), jnp.uint32), 20 * 20 * 63)
        parents = genomes[chosen]
        first = parents[choice % 20]
        second = parents[choice // 20 % 20]
        tail = (ONE << (choice // 400 + 1).astype(jnp.uint64)) - ONE
        return (first & ~tail | second & tail) ^ _flips(keys[1]), best[0]

    start, rest = jax.random.split(key)
    genomes = jax.random.bits(start, (100,), jnp.uint64)
    return jax.lax.scan(generation, genomes, jax.random.split(rest, (50, 2)))[1].max()


_batch = jax.jit(jax.vmap(_trial))
