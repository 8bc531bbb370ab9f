"""The learners' names, each with its options. This module does not import numba."""

LEARNER_OPTIONS: dict[str, tuple[str, ...]] = {
    "ogd": (),
    "ogd-norm": ("sigma", "scale", "epsilon"),
    "ogd-max": ("sigma", "scale", "epsilon"),
    "ogd-strong": (),
    "adagrad": ("sigma", "scale", "epsilon"),
    "ons": (),
    "optimistic-ftrl": ("nu",),
    "optimistic-ftrl-strong": (),
    "metagrad": ("sigma", "scale", "closed_interval"),
    "metagrad-coordinate": ("sigma", "scale", "closed_interval", "whole_width"),
    "metagrad-sketch": ("sigma", "scale", "m", "closed_interval"),
    "maler": (),
}
