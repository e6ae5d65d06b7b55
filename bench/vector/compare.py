"""Times ivf-flat in tarn, paimon-vindex and Faiss: compare.py libtarn_vector_bench.so."""

# mypy: disable-error-code="import-not-found, import-untyped"

import ctypes
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import faiss
import numpy as np
import paimon_vindex
from numpy.typing import NDArray

COUNT, QUERIES, DIMENSION, NLIST, TOP = 200_000, 1000, 128, 512, 10
NPROBES = (16, 24, 32, 48, 64, 96, 128)
RECALLS = (0.90, 0.95, 0.99)
ROUNDS = 3

Floats: TypeAlias = NDArray[np.float32]
Ids: TypeAlias = NDArray[np.int64]
Search = Callable[[Floats, int], Ids]


def clustered(count: int) -> Floats:
    """1,000 overlapping clusters in 32 directions, as embeddings have few, and some noise."""
    random = np.random.default_rng(1)
    centres = random.standard_normal((1000, 32), np.float32)
    latent = centres[random.integers(0, 1000, count)]
    latent += 0.9 * random.standard_normal((count, 32), np.float32)
    spread = latent @ random.standard_normal((32, DIMENSION), np.float32)
    vectors: Floats = spread + random.standard_normal((count, DIMENSION), np.float32)
    return vectors


def build_through_tarn(vectors: Floats, library: bytes | None) -> Search:
    module = ctypes.CDLL(str(Path(sys.argv[1]).resolve()))
    module.engine_build.restype = ctypes.c_void_p
    engine = ctypes.c_void_p(module.engine_build(library, vectors.ctypes, COUNT, DIMENSION, NLIST))

    def search(queries: Floats, nprobe: int) -> Ids:
        ids = np.full((QUERIES, TOP), -1, np.int64)
        module.engine_search(engine, queries.ctypes, QUERIES, DIMENSION, TOP, nprobe, ids.ctypes)
        return ids

    return search


def build_faiss(vectors: Floats) -> Search:
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(DIMENSION), DIMENSION, NLIST)
    index.train(vectors)
    index.add(vectors)

    def search(queries: Floats, nprobe: int) -> Ids:
        index.nprobe = nprobe
        return np.asarray(index.search(queries, TOP)[1])  # one batch, which is its fastest way

    return search


def main() -> None:
    os.environ["RAYON_NUM_THREADS"] = "1"
    faiss.omp_set_num_threads(1)
    everything = clustered(COUNT + QUERIES)
    vectors, queries = everything[:COUNT], everything[COUNT:]
    truth = faiss.knn(queries, vectors, TOP)[1]
    vindex = bytes(Path(paimon_vindex.__file__).with_name("libpaimon_vindex_ffi.so"))
    builders: dict[str, Callable[[], Search]] = {
        "tarn": lambda: build_through_tarn(vectors, None),
        "paimon-vindex": lambda: build_through_tarn(vectors, vindex),
        "Faiss": lambda: build_faiss(vectors),
    }
    engines, build_seconds = {}, {}
    for name, build in builders.items():
        start = time.process_time()
        engines[name] = build()
        build_seconds[name] = time.process_time() - start

    # The engines take turns, so that a busy spell on the machine slows them alike.
    micros = {name: np.full(len(NPROBES), np.inf) for name in engines}
    recall = {name: np.zeros(len(NPROBES)) for name in engines}
    for _ in range(ROUNDS):
        for step, nprobe in enumerate(NPROBES):
            for name, search in engines.items():
                start = time.process_time()
                ids = search(queries, nprobe)
                each = (time.process_time() - start) * 1e6 / QUERIES
                micros[name][step] = min(micros[name][step], each)
                recall[name][step] = (ids[:, :, None] == truth[:, None, :]).sum() / truth.size

    for name in engines:
        points = zip(NPROBES, recall[name], micros[name], strict=True)
        print(name, *(f"{nprobe}: {found:.3f} in {cost:.0f}" for nprobe, found, cost in points))
    print(f"{'':14} build s", *(f"  us at {target:.2f}" for target in RECALLS))
    for name in engines:
        costs = np.interp(RECALLS, recall[name], micros[name], right=np.nan)
        print(f"{name:14} {build_seconds[name]:7.2f}", *(f"{cost:12.0f}" for cost in costs))


if __name__ == "__main__":
    main()
