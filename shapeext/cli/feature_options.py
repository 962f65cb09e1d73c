"""The pretrained network that `train`, `find` and `evaluate` may be given."""

from argparse import ArgumentParser, Namespace

import shapeext as sx


def add_features(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument("--features", metavar="NETWORK", help=f"a Hugging Face name or a folder: {summary}")
    parser.add_argument("--device", help="where that network runs, such as cuda (default: cpu)")


def add_model_features(parser: ArgumentParser) -> None:
    add_features(parser, "the model's network, if it has to be downloaded or has moved")


def network(arguments: Namespace) -> "sx.Network | str | None":
    """Return what was named, if anything. A bare name is loaded only once the model is known to use it."""
    if arguments.device is None:
        return arguments.features
    if arguments.features is None:
        raise ValueError("--device needs --features")
    return sx.Network(arguments.features, device=arguments.device)
