"""Writes the vector and full-text goldens with Apache's own libraries: search_goldens.py FOLDER."""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
import sys
from pathlib import Path

import numpy as np
from paimon_ftindex import FullTextIndexWriter
from paimon_vindex import SearchParams, VectorIndexReader, VectorIndexTrainer, VectorIndexWriter

DOCUMENTS = {0: "Apache Paimon is a lake format", 2: "A tarn is a mountain lake", 5: "Running dogs"}


class Stored:
    def __init__(self, path: Path) -> None:
        self.data = path.read_bytes()

    def pread_many(self, ranges: list[tuple[int, int]]) -> list[bytes]:
        return [self.data[start : start + size] for start, size in ranges]


def write_vectors(path: Path, options: dict[str, str], count: int, dimension: int) -> None:
    """Sixteenths around four centres, under ids whose gaps take one to three bytes."""
    random = np.random.default_rng(7)
    centres = random.integers(-64, 64, (4, dimension))
    noise = random.integers(-40, 40, (count, dimension))
    vectors = ((centres[np.arange(count) % 4] + noise) / 16).astype(np.float32)
    options = {**options, "dimension": str(dimension), "expected-vector-count": str(count)}
    writer = VectorIndexWriter(VectorIndexTrainer.train(options, vectors))
    writer.add_vectors(np.arange(count, dtype=np.int64) ** 3, vectors)
    with path.open("wb") as out:
        writer.write(out)


def answers(path: Path, dimension: int) -> list[dict[str, object]]:
    reader = VectorIndexReader(Stored(path))
    random = np.random.default_rng(8)
    found: list[dict[str, object]] = []
    for nprobe in (1, 2, 4):
        query = (random.integers(-64, 64, dimension) / 16).astype(np.float32)
        ids, distances = reader.search(query, SearchParams.ivf(5, nprobe))
        asked = {"vector": query.tolist(), "nprobe": nprobe}
        found.append({**asked, "ids": ids.tolist(), "distances": distances.tolist()})
    return found


def main() -> None:
    folder = Path(sys.argv[1])
    queries = {}
    for metric in ("l2", "inner_product", "cosine"):
        path = folder / f"ivf-flat-{metric}.index"
        write_vectors(path, {"index.type": "ivf_flat", "metric": metric, "nlist": "4"}, 60, 11)
        queries[metric] = answers(path, 11)
    (folder / "ivf-flat-queries.json").write_text(json.dumps(queries) + "\n")

    for name in ("ivf-pq", "ivf-sq", "ivf-rq", "diskann"):
        options = {"index.type": name.replace("-", "_"), "metric": "cosine"}
        write_vectors(folder / f"{name}.index", options, 40, 8)

    writer = FullTextIndexWriter({"tokenizer": "simple", "stem": "false"})
    for row, text in DOCUMENTS.items():
        writer.add_document(row, text)
    with (folder / "full-text.index").open("wb") as out:
        writer.write(out)


if __name__ == "__main__":
    main()
