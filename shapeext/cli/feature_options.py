"""The pretrained network that `train`, `find` and `evaluate` may be given."""

from argparse import ArgumentParser, Namespace

import shapeext as sx


def add_features(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument("--features", metavar="NETWORK", help=f"a Hugging Face name or a folder: {summary}")
    parser.add_argument("--device", help="where that network runs, such as cuda (default: cpu)")


def add_model_features(parser: ArgumentParser) -> None:
    add_features(parser, "the model's network, if it has to be downloaded or has moved")


def network(arguments: Namespace) -> "sx.Network | None":
    """Return the network that was named, if any."""
    if arguments.features is None and arguments.device is not None:
        raise ValueError("--device needs --features")
    return (
        None
        if arguments.features is None
        else sx.Network(arguments.features, device=arguments.device or "cpu")
    )
