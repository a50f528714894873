"""Rows trained a second: Cross-DeepFM beside DeepCTR-Torch's DeepFM, in one run.

    python benchmarks/throughput.py [--peer-python PATH] [--at-least 5]

Both get the same simulated rows, float32, Adam, an input layer and six more of 128, embedding 16,
batch 256 and dropout 0.5. They take turns, each in a process of its own. A figure is the median
epoch, shuffling included, leaving out each process's first epoch, which compiles or warms up.
"""

import argparse
import json
import subprocess
import sys
import time

import numpy as np
import polars as pl
from peers import keep_deepctr_offline

N_ROWS, N_FIELDS, BATCH = 16_384, 14, 256
LAYERS, WIDTH, EMBEDDING, DROPOUT = 6, 128, 16, 0.5
ATTRIBUTES = [15, 2, 4, 30, 5, 20, 8, 3, 12, 4, 6, 10, 7]
TABLES = {
    "7 categories, 7 numbers": [3600, *ATTRIBUTES[:6]],
    "14 categories": [3600, *ATTRIBUTES],
}
"""How many values each category column takes. The other fields are numbers."""


def simulate(sizes):
    random = np.random.default_rng(0)
    categories = {f"c{i}": random.integers(size, size=N_ROWS) for i, size in enumerate(sizes)}
    numbers = {f"n{i}": random.normal(size=N_ROWS) for i in range(N_FIELDS - len(sizes))}
    targets = np.sin(categories["c1"] * categories["c2"]) + random.normal(size=N_ROWS)
    return categories, numbers, targets


def time_drillwise(sizes, n_epochs):
    from drillwise.networks import Design, Encoder, Schedule
    from drillwise.networks.training import train
    from drillwise.progress import watching

    categories, numbers, targets = simulate(sizes)
    table = pl.DataFrame({name: codes.astype(str) for name, codes in categories.items()} | numbers)
    design = Design("cross-deepfm", LAYERS, WIDTH, EMBEDDING, DROPOUT)
    ends = []
    with watching(lambda *_: ends.append(time.perf_counter())):
        train(design, Schedule(BATCH, n_epochs), Encoder.fit(table).encode(table), targets)
    return np.diff(ends[-n_epochs:]).tolist()


def time_peer(sizes, n_epochs):
    keep_deepctr_offline()
    import torch
    from deepctr_torch.inputs import DenseFeat, SparseFeat
    from deepctr_torch.models import DeepFM

    categories, numbers, targets = simulate(sizes)
    columns = [SparseFeat(name, n, EMBEDDING) for name, n in zip(categories, sizes, strict=True)]
    columns += [DenseFeat(name) for name in numbers]
    model = DeepFM(
        columns,
        columns,
        dnn_hidden_units=[WIDTH] * (1 + LAYERS),
        dnn_dropout=DROPOUT,
        task="regression",
        device="cuda" if torch.cuda.is_available() else "cpu",
    )
    model.compile("adam", "mse")
    ends = []
    for _ in range(n_epochs):
        model.fit(categories | numbers, targets, batch_size=BATCH, epochs=1, verbose=0)
        ends.append(time.perf_counter())
    return np.diff(ends).tolist()


def peak_flops():
    """The best of several large float32 products, in JAX on its device and in NumPy."""
    import jax

    square = np.ones((2048, 2048), np.float32)
    on_device = jax.device_put(square)
    seconds = []
    for multiply in [
        lambda: jax.numpy.matmul(on_device, on_device, precision="highest").block_until_ready(),
        lambda: square @ square,
    ]:
        for _ in range(6):
            start = time.perf_counter()
            multiply()
            seconds.append(time.perf_counter() - start)
    return 2 * len(square) ** 3 / min(seconds)


def time_in_process(python, who, table, n_epochs):
    command = [python, __file__, "--time", who, table, "--epochs", str(n_epochs)]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-python", default=sys.executable, help="has DeepCTR-Torch")
    parser.add_argument("--turns", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=5, help="in each turn")
    parser.add_argument("--at-least", type=float, default=0, help="fail below this ratio")
    parser.add_argument("--time", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.time:
        who, table = args.time
        timer = time_peer if who == "peer" else time_drillwise
        print(json.dumps(timer(TABLES[table], args.epochs)))
        return 0

    speeds = {}
    for table in TABLES:
        ours, peers = [], []
        for _ in range(args.turns):
            ours += time_in_process(sys.executable, "drillwise", table, args.epochs)
            peers += time_in_process(args.peer_python, "peer", table, args.epochs)
        speeds[table] = N_ROWS / np.median(ours), N_ROWS / np.median(peers)
    peak = peak_flops()
    # A product forwards and two backwards for each dense layer; nothing else is counted.
    flops_per_row = 3 * 2 * (N_FIELDS * EMBEDDING + LAYERS * WIDTH) * WIDTH
    print(f"Matrix-multiply peak: {peak / 1e9:.0f} GFLOP/s\n")
    print("| Fields | drillwise, rows/s | DeepCTR-Torch, rows/s | Ratio | Share of peak |")
    print("|---|---|---|---|---|")
    for table, (ours, peers) in speeds.items():
        share = ours * flops_per_row / peak
        print(f"| {table} | {ours:,.0f} | {peers:,.0f} | {ours / peers:.1f} | {share:.0%} |")
    return int(any(ours / peers < args.at_least for ours, peers in speeds.values()))


if __name__ == "__main__":
    sys.exit(main())
