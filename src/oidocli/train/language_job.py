"""`oido train lm`, from the user's files to the model's."""

import math
from dataclasses import asdict, replace
from pathlib import Path

from oidocli import console
from oidocli.errors import OidoError
from oidocli.language import LEXICON_KB
from oidocli.language.lexicon import Lexicon
from oidocli.language.model import hash_vocabulary
from oidocli.pipeline.cache import file_hash, key
from oidocli.train.language import LanguageRecipe, Plan
from oidocli.train.progress import reporting
from oidocli.train.text import read_corpus, spelt_lines
from oidocli.train.trainer import fit
from oidocli.train.vocabulary import Vocabulary

LEAST_TOKENS = 2000


def train_language_model(
    text: Path,
    model: Path,
    output: Path,
    plan: Plan,
    threads: int | None = None,
    lexicon_kb: int = LEXICON_KB,
) -> float:
    """Returns the perplexity of a piece on held-out lines. The same call resumes a killed run."""
    if output.suffix != ".npz" or output.is_dir() or not output.parent.is_dir():
        raise OidoError(
            f"Cannot write a language model to {output}.",
            "Give --output a name that ends in .npz, in a folder that exists.",
        )
    vocabulary = Vocabulary.read(model)
    console.note(f"Reading {text}.")
    corpus = read_corpus(text, vocabulary)
    if len(corpus) < LEAST_TOKENS:
        raise OidoError(
            f"{text} has {len(corpus)} pieces of usable text, and training needs {LEAST_TOKENS:,}.",
            "Give more text; a good model takes millions of words. For a few names or phrases, "
            "use --hotwords or --commands.",
        )
    lexicon = Lexicon.count(spelt_lines(text, vocabulary.pieces), 1000 * lexicon_kb)
    recipe = LanguageRecipe(corpus, len(vocabulary.pieces), plan)

    bound_to = hash_vocabulary(vocabulary.pieces)
    run = key(file_hash(text), bound_to, asdict(plan))[:12]
    checkpoint = output.with_name(f"{output.stem}-{run}.ckpt")
    data = f"{len(corpus):,} pieces"
    with reporting(recipe, checkpoint, data, lambda x: f"perplexity {math.exp(x):.2f}") as report:
        loss = fit(recipe, checkpoint, report, threads=threads)
    replace(recipe.export(bound_to), lexicon=lexicon).save(output)
    checkpoint.unlink(missing_ok=True)  # a short run saves none
    return math.exp(loss)
