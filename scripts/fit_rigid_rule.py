"""Fit the rule that scores rigid fits to generated scenes.

python -m scripts.fit_rigid_rule             writes shapeext/recognition/rigid/rule.npz
python -m scripts.fit_rigid_rule --ablation  prints what each measure adds, on scenes that were held out

The search that collects the fits uses the present rule, leniently, to choose which of them to refine.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, spatial, special

import shapeext as sx
from scripts.rigid_scenes import KINDS, generate
from shapeext.core.geometry import transform_points
from shapeext.recognition.rigid import rule
from shapeext.recognition.rigid.poses import RADIUS, pose_transforms
from shapeext.recognition.rigid.search import scene_sampler, search_image

UNITS, STARTS, DECAY = 12, 4, 0.08
# More of the first can never lower a score, nor more of the second raise it. That carries over to new scenes.
FOR = [
    "coverage",
    "coarse_support",
    "precision",
    "constraint",
    "correlation",
    "coarse_correlation",
    "shading",
    "evenness",
]
AGAINST = ["overruns", "extra_ink", "missing_ink", "worst_patch", "stretch", "rescaling", "turn"]
# A photograph holds fewer objects, so there are more of them. Real scenes have more beside each object than
# these small ones, and screens most of all, so a false fit counts several times.
SCENES = {"parts": 5, "prints": 5, "diagrams": 1, "pages": 1, "screens": 2, "outlines": 2}
FALSE_WEIGHTS = np.array([3, 2, 0.4, 1, 5, 1])
OUTLINE_WEIGHT = 0.5  # they are a rare case
WHOLE, FRAGMENT = 0.65, 0.45  # shares of an object that show: from the first it must be found


class Samples(NamedTuple):
    """A row for each fit. `places` numbers the objects, and the spots where false fits cluster."""

    inputs: np.ndarray
    is_true: np.ndarray
    is_rival: np.ndarray  # a wrong fit on a taught object, which suppression has to remove
    places: np.ndarray
    kinds: np.ndarray
    seeds: np.ndarray


def collect(kind, seed):
    """Search one scene. Return its samples, and the number of objects that should be found."""
    scene = generate(kind, seed)
    model = sx.train(scene.examples, "rigid", workers=1)
    lenient = replace(model.parameters, worth_refining=-7.5, worth_keeping=-50)
    model = type(model)(model.labels, model.thresholds, model.arrays, lenient)
    search = model._search(scene.image, model.options(**scene.options), None, 1)
    limits, bank = model._limits(search), model._bank
    sampler = scene_sampler(search.image, limits)
    fits = search_image(search, model._proposer, model._verifier, sampler, limits)
    inputs = rule.rule_inputs(fits.measures)
    outlines = bank.outlines[:, :, :2]
    owners, in_examples = model._owners, outlines * bank.radii[:, None, None] + bank.centres[:, None]
    placed = transform_points(pose_transforms(fits.poses), outlines[fits.numbers, :64])
    centres, radii = fits.poses[:, :2], fits.poses[:, RADIUS]
    spots = np.c_[centres / (1.5 * np.median(bank.radii)), np.log(radii)] // 1
    places = len(scene.objects) + np.unique(spots, axis=0, return_inverse=True)[1]
    is_true, is_rival, is_unsure = np.zeros((3, len(fits)), bool)
    wanted = 0
    for place, each in enumerate(scene.objects):
        if each.name >= len(scene.examples) or each.visible < FRAGMENT:
            continue
        taught = scene.taught[each.name]
        truths = transform_points(
            each.transform, (in_examples - taught[:, 2]) @ np.linalg.inv(taught[:, :2]).T
        )
        truth = truths[owners == each.name].reshape(-1, 2)
        middle, radius = truth.mean(axis=0), np.hypot(*(truth - truth.mean(axis=0)).T).max()
        near = np.flatnonzero((np.hypot(*(centres - middle).T) < 0.7 * radius) & (radii < 1.6 * radius))
        apart = np.linalg.norm(placed[near] - truths[fits.numbers[near], :64], axis=2)
        if not scene.has_pictures:  # a symmetric shape has several true poses
            apart = spatial.KDTree(truth).query(placed[near])[0]
        errors = apart.mean(axis=1) / (0.035 * radius + 0.4) / (1 + scene.has_pictures)
        own = truths[fits.numbers[near], :64]
        errors += np.hypot(*(placed[near] - own).mean(axis=1).T) / (0.3 * radius)
        errors += 3 * abs(np.log(placed[near].var(axis=1).sum(axis=1) / own.var(axis=1).sum(axis=1))) / 2
        errors[owners[fits.numbers[near]] != each.name] = np.inf
        is_whole = each.is_wanted and each.visible >= WHOLE
        if is_whole and errors.min(initial=np.inf) < 1.5:
            best = errors < errors.min() + 0.25
            is_true[near[best]], is_rival[near[errors > 1.5]], places[near] = True, True, place
        is_unsure[near if each.is_wanted else near[errors < 1]] = True
        wanted += is_whole
    kept = is_true | is_rival | ~is_unsure
    columns = inputs, is_true, is_rival & ~is_true, places
    labels = np.full((2, kept.sum()), [[list(KINDS).index(kind)], [seed]])
    return Samples(*(column[kept] for column in columns), *labels), wanted


def gather(scenes):
    """Return the samples of this many scenes of each kind, with places that are numbered throughout."""
    parts = []
    for kind in KINDS:
        found, wanted = zip(*(collect(kind, seed) for seed in range(scenes * SCENES[kind])), strict=True)
        fitted = sum(len(set(each.places[each.is_true])) for each in found)
        print(f"{kind}: {fitted} of {sum(wanted)} objects have a true fit", flush=True)
        parts += found
    samples = Samples(*map(np.concatenate, zip(*parts, strict=True)))
    keys = (samples.places * len(KINDS) + samples.kinds) * (samples.seeds.max() + 1) + samples.seeds
    return samples._replace(places=np.unique(keys, return_inverse=True)[1])


def take(samples, rows):
    return Samples(*(column[rows] for column in samples))


def best_of_places(samples, values):
    """Return the row with the highest value at each place."""
    order = np.lexsort((-values, samples.places))
    return order[np.unique(samples.places[order], return_index=True)[1]]


def log_odds(arrays, samples):
    return rule.Rule(arrays).log_odds(samples.inputs)


def fit_scores(samples, left_out=(), starts=STARTS):
    """Average the log odds of fits from several random starts, which makes one wider hidden layer."""
    fitted = [fit_once(samples, left_out, seed) for seed in range(starts)]
    outputs = np.array([each["rule_output"] for each in fitted]) / starts
    return {
        "rule_hidden": np.hstack([each["rule_hidden"] for each in fitted]),
        "rule_output": np.r_[outputs[:, :-1].ravel(), outputs[:, -1].sum()],
    }


def fit_once(samples, left_out, seed):
    """Only the best fit at a place is reported, so the rule is fitted to those, and they are chosen anew."""
    samples = take(samples, ~samples.is_rival)
    inputs = samples.inputs
    mean, spread = inputs[samples.is_true].mean(axis=0), inputs[samples.is_true].std(axis=0) + 0.03
    inputs = np.c_[(inputs - mean) / spread, np.ones(len(inputs))]
    # Each kind of scene counts alike, however many objects it has.
    objects = np.bincount(
        samples.kinds[best_of_places(samples, samples.is_true * 1)],
        samples.is_true[best_of_places(samples, samples.is_true * 1)],
    )
    kind_weights = objects.mean() / objects
    shares = kind_weights[samples.kinds] * np.where(samples.is_true, 1, FALSE_WEIGHTS[samples.kinds])
    shares[samples.kinds == list(KINDS).index("outlines")] *= OUTLINE_WEIGHT
    signs = np.array([(name in FOR) - (name in AGAINST) for name in rule.MEASURES] + [0])
    used = np.array([name not in left_out for name in rule.MEASURES] + [True])
    bounds = (
        [
            (0 if sign > 0 or not use else None, 0 if sign < 0 or not use else None)
            for sign, use in zip(signs, used, strict=True)
            for _ in range(UNITS)
        ]
        + [(0, None)] * UNITS
        + [(None, None)]
    )
    rng = np.random.default_rng(seed)
    start = rng.normal(0, 0.15, (len(signs), UNITS))
    weights = np.r_[
        (np.where(signs[:, None], abs(start) * signs[:, None], start) * used[:, None]).ravel(),
        np.full(UNITS, 0.7),
        0,
    ]

    def unpack(weights):
        return weights[: -UNITS - 1].reshape(-1, UNITS), weights[-UNITS - 1 :]

    def loss(weights, x, is_true, shares):
        hidden, output = unpack(weights)
        units = np.tanh(x @ hidden)
        odds = units @ output[:-1] + output[-1]
        errors = shares * (special.expit(odds) - is_true)
        decays = DECAY * np.r_[np.full(hidden.size - UNITS, 20), np.zeros(UNITS), np.ones(UNITS), 0]
        slopes = np.r_[
            (x.T @ (errors[:, None] * (1 - units**2) * output[:-1])).ravel(), errors @ units, errors.sum()
        ]
        return shares @ (
            np.logaddexp(0, odds) - is_true * odds
        ) + decays @ weights**2 / 2, slopes + decays * weights

    for least in (-np.inf, -7, -7, -7):
        hidden, output = unpack(weights)
        odds = np.tanh(inputs @ hidden) @ output[:-1] + output[-1]
        rows = best_of_places(samples, odds)
        is_kept = samples.is_true[rows] | (odds[rows] > least) | (rng.random(len(rows)) < 0.1)
        rows = rows[is_kept]
        data = inputs[rows], samples.is_true[rows], shares[rows]
        weights = optimize.minimize(
            loss, weights, data, "L-BFGS-B", True, bounds=bounds, options={"maxiter": 250}
        ).x
    hidden, output = unpack(weights)
    slopes = hidden[:-1] / spread[:, None]
    return {"rule_hidden": np.r_[slopes, [hidden[-1] - mean @ slopes]], "rule_output": output}


def f1_scores(arrays, samples):
    """Return the F1 of each kind of scene at even odds, over the objects that have a true fit."""
    samples = take(samples, ~samples.is_rival)
    odds = log_odds(arrays, samples)
    rows = best_of_places(samples, odds)
    kinds, is_true, is_hit = samples.kinds[rows], samples.is_true[rows], odds[rows] > 0
    return 2 * np.bincount(kinds, is_true & is_hit) / np.bincount(kinds, 1 * is_true + is_hit)


def ablation(samples):
    is_held_out = samples.seeds % 3 == 0
    groups = {
        "nothing": (),
        "all of the appearance": [
            "correlation",
            "coarse_correlation",
            "shading",
            "extra_ink",
            "missing_ink",
            "worst_patch",
            "surroundings",
            "evenness",
            "plainness",
        ],
        "all of the contour": [
            "coverage",
            "chance",
            "coarse_support",
            "precision",
            "constraint",
            "polarity",
            "overruns",
            "pieces",
        ],
        "all of the pose": ["size", "stretch", "rescaling", "turn"],
        **{f"`{name}`": (name,) for name in rule.MEASURES},
    }
    print("| Left out |", " | ".join(KINDS), "| Mean |\n" + "| --- " * (len(KINDS) + 2) + "|")
    for title, names in groups.items():
        scores = f1_scores(fit_scores(take(samples, ~is_held_out), names, 1), take(samples, is_held_out))
        print(
            f"| {title} |", " | ".join(f"{score:.3f}" for score in (*scores, scores.mean())), "|", flush=True
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scenes", type=int, default=56, help="of each kind")
    parser.add_argument("--ablation", action="store_true")
    arguments = parser.parse_args()
    samples = gather(arguments.scenes)
    if arguments.ablation:
        ablation(samples)
    else:
        np.savez(Path(rule.__file__).with_suffix(".npz"), **fit_scores(samples))


if __name__ == "__main__":
    main()
