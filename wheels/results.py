"""Write the results of every family of kernels to the .npz file named by the first argument."""

import sys
from collections.abc import Iterator

import numpy as np
from skimage import data

import shapeext as sx


def results() -> Iterator[tuple[str, np.ndarray]]:
    image = data.coins()[:150, :220]
    features, turned = sx.extract_features(image, True), sx.extract_features(np.rot90(image), True)
    records = {
        "edges": sx.detect_edges(image, scale=1.3),
        "saliency": sx.saliency_maps(image, scale=4),
        "regions": features.regions,
        "ellipses": sx.detect_regions(image, affine=True),
        "matches": sx.match_features(features, turned),
    }
    for method in ("category", "rigid", "jurie-schmid"):
        model = sx.train([sx.Example(image, box=(15, 25, 75, 85), label="coin")], method)
        records[method] = model.find(image, min_score=0, max_count=3)
    for name, record in records.items():
        yield from ((f"{name}.{column}", values) for column, values in record.columns().items())
    yield "descriptors", features.descriptors
    yield "spectrum", sx.shape_spectrum(image)
    signatures = np.array([sx.signature(image[:, left : left + 100]) for left in range(0, 120, 10)])
    yield "signatures", signatures
    index = sx.Index()
    index.add_signatures(range(len(signatures)), signatures)
    yield "hits", index.search(image, k=5).distances


if __name__ == "__main__":
    np.savez(sys.argv[1], instruction_set=sx.get_config()["instruction set"], **dict(results()))
