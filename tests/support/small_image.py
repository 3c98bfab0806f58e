"""Images of small models, and ways to vary a model or an image."""

from dataclasses import fields, is_dataclass, replace
from functools import cache

import numpy as np
from support.packed_files import random_gru
from threadpoolctl import threadpool_limits

from oidocli.image import pack
from oidocli.language.lexicon import Lexicon
from oidocli.language.model import LanguageModel
from oidocli.model.conformer import Linear
from oidocli.quantize import Settings, quantize
from oidocli.quantize.language import Fusion, add_language_model
from oidocli.speech import calibration_clips, check_clip, known_answer_clip


@cache
def calibration():
    return calibration_clips()[:2]


@cache
def speech():
    return check_clip()


def integer_model_of(model, clips=None, **settings):
    with threadpool_limits(1, "blas"):
        return quantize(model, clips or calibration(), Settings(**settings))


def with_language_model(integer_model):
    """A small random one."""
    embedding, layers = random_gru(integer_model.shape["classes"], width=6, hidden=10)
    gru = (Linear(*map(np.float32, layer)) for layer in layers)
    language = LanguageModel(
        "", np.float32(embedding), *gru, Lexicon.count(["a bad cab", "a b"], 128)
    )
    fusion = Fusion(4, 0.5, 0.2, 0, recurrent_bits=4, word_weight=0.5, pair_penalty=0.5)
    return add_language_model(integer_model, language, fusion)


def packed(integer_model, known_answer=None):
    known_answer = known_answer_clip() if known_answer is None else known_answer
    return pack(integer_model, profile="small", licence="none", known_answer=known_answer)


def image_of(model, clips=None, **settings):
    return packed(integer_model_of(model, clips, **settings))


def changed(part, endings, change, path=""):
    """A float model with `change` applied to each array whose path, such as
    `.blocks.attention.key.weight`, has one of these endings."""
    if isinstance(part, np.ndarray) and path.endswith(endings):
        return np.broadcast_to(change(part.copy()), part.shape).astype(np.float32)
    if isinstance(part, tuple):
        return tuple(changed(item, endings, change, path) for item in part)
    if is_dataclass(part):
        members = {field.name: getattr(part, field.name) for field in fields(part)}
        return replace(
            part, **{k: changed(v, endings, change, f"{path}.{k}") for k, v in members.items()}
        )
    return part


def score_error(expected, actual):
    """The worst frame's RMS error, as a share of the scores' spread. Softmax ignores their mean."""
    assert actual.shape == expected.shape
    return (actual - expected).std(1).max() / expected.std(1).mean()
