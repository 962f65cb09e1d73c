"""Dense features from a pretrained backbone, through the `transformers` library."""

import hashlib
import os
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from shapeext.features.dense import DenseFeatures, Patches
from shapeext.io.files import PathLike

Features = TypeVar("Features", bound=DenseFeatures)

# What ImageNet's models, which are most, expect of red, green and blue.
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
_MOST_STAGES = 3  # deeper ones have too few cells on a small window
_LEAST_CELL = 12  # samples


class Network:
    """The early stages of a pretrained network, pooled over a window's cells and one ring round them.

    Parameters
    ----------
    name
        A model on the Hugging Face Hub that `transformers.AutoBackbone` loads, or a folder that holds one.
        Only safetensors weights are read, and no code that comes with them is run.
    device
        Where it runs, such as "cpu", "cuda" or "mps".
    download
        Fetch the model if it is not in the local cache.
    """

    cells = 4

    def __init__(self, name: PathLike, *, device: str = "cpu", download: bool = True) -> None:
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"features must be a name, a folder or DenseFeatures, not {type(name).__name__}")
        self.name = str(Path(name).absolute()) if Path(name).is_dir() else os.fspath(name)
        self.device = device
        self._backbone, self.digest = _load_backbone(self.name, download, device)
        # A transformer sees whole patches, and a convolutional network gets by with fewer samples.
        self.cell_size = self.margin = max(getattr(self._backbone.config, "patch_size", 0), _LEAST_CELL)

    def __call__(self, patches: Patches) -> np.ndarray:
        import torch
        from torch.nn.functional import adaptive_avg_pool2d, normalize

        pixels = torch.from_numpy((patches.rgb - _MEAN) / _DEVIATION)
        with torch.inference_mode():
            maps = self._backbone(pixels.to(self.device, memory_format=torch.channels_last)).feature_maps
            # Each stage gets the same say, and no cell outweighs another.
            cells = patches.grid[0] + 2, patches.grid[1] + 2
            pooled = [normalize(adaptive_avg_pool2d(each, cells)) for each in maps]
            return torch.cat(pooled, 1).contiguous().cpu().numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        return stored_network, (self.name, self.digest, self.device)

    def __repr__(self) -> str:
        return f"Network({self.name!r}, device={self.device!r})"


def stored_network(name: str, digest: str, device: str = "cpu") -> Network:
    """Return the network that a stored model names. This never starts a download."""
    return checked_features(Network(name, device=device, download=False), name, digest)


def checked_features(features: Features, name: str, digest: str) -> Features:
    """Return `features`, if they are those that a model was trained with."""
    if features.digest != digest:
        raise ValueError(
            f"the model was trained with other weights of {name!r} than those of {features.name!r}: "
            "give it the same ones as its features, or train it again"
        )
    return features


def _load_backbone(name: str, download: bool, device: str) -> tuple[Any, str]:
    """Return the network up to its last useful stage, and a digest of its weights."""
    try:
        import torch
        from transformers import MODEL_FOR_BACKBONE_MAPPING, AutoConfig
        from transformers.utils import logging
    except ImportError as error:
        raise ImportError(f'the features {name!r} need an extra: pip install "shapeext[network]"') from error

    source = {"local_files_only": not download, "trust_remote_code": False}
    verbosity, shows_progress = logging.get_verbosity(), logging.is_progress_bar_enabled()
    try:
        logging.set_verbosity_error()  # it would list the classifier's weights, which are left out on purpose
        logging.disable_progress_bar()
        config = AutoConfig.from_pretrained(name, **source)
        stages = _stages(config)
        # AutoBackbone chooses from this mapping too, but asks the Hub even about a local folder.
        backbone, report = MODEL_FOR_BACKBONE_MAPPING[type(config)].from_pretrained(
            name, use_safetensors=True, out_indices=stages, output_loading_info=True, **source
        )
    except OSError as error:
        advice = "" if download else f"; to download it, pass features={name!r}, or --features to the command"
        raise OSError(f"cannot load the network {name!r}{advice}: {error}") from error
    finally:
        logging.set_verbosity(verbosity)
        if shows_progress:
            logging.enable_progress_bar()

    # Weights that the file lacks are drawn at random, and would differ on each load.
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"the network {name!r} has no weights for {missing[0]}")
    digest = hashlib.sha256()
    for key, weights in sorted(backbone.state_dict().items()):
        digest.update(key.encode() + weights.float().numpy().tobytes())
    layers = backbone.encoder.stages if hasattr(getattr(backbone, "encoder", None), "stages") else []
    del layers[stages[-1] :]
    try:
        return backbone.float().eval().to(device, memory_format=torch.channels_last), digest.hexdigest()
    except (AssertionError, RuntimeError) as error:
        raise ValueError(f"the network cannot run on device {device!r}: {error}") from error


def _stages(config: Any) -> list[int]:
    """Return a convolutional network's stages with strides of 4, 8 and 16, or a transformer's last layer."""
    if not hasattr(config, "stage_names"):
        raise ValueError(f"a {config.model_type} model is not a backbone that transformers can load")
    last = len(config.stage_names) - 1
    return list(range(1, min(last, _MOST_STAGES) + 1)) if hasattr(config, "depths") else [last]
