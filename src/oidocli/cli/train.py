from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from oidocli import console
from oidocli.enhancer import HOURS
from oidocli.errors import OidoError
from oidocli.language import EMBEDDING, HIDDEN, LEXICON_KB, PASSES

Threads = Annotated[int | None, Option(min=1, help="By default, every core.")]


def require_training_extra() -> None:
    if not (find_spec("torch") and find_spec("lightning")):
        raise OidoError(
            "Training needs PyTorch and Lightning.",
            "Install oido again with its `train` extra: `pip install '.[train]'` in its checkout.",
        )


def lm(
    text: Annotated[Path, Argument(metavar="TEXT", help="One sentence a line; plain or .xz.")],
    model: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="The vocabulary: a .nemo checkpoint or a SentencePiece .model file. "
            "By default, the checkpoint of the last build.",
        ),
    ] = None,
    output: Annotated[Path, Option(metavar="FILE.npz")] = Path("language-model.npz"),
    passes: Annotated[float, Option(min=0.01, max=1000, help="Over the text.")] = PASSES,
    embedding: Annotated[int, Option(min=1, max=1024, help="Values for each piece.")] = EMBEDDING,
    hidden: Annotated[int, Option(min=1, max=1024, help="Values in the GRU's state.")] = HIDDEN,
    lexicon_kb: Annotated[
        int, Option(min=1, max=1000, help="The most room for the text's words and pairs of words.")
    ] = LEXICON_KB,
    threads: Threads = None,
) -> None:
    """Train a language model. Run the same command again to resume after an interruption."""
    require_training_extra()
    from oidocli.pipeline.recipe import Recipe
    from oidocli.train.language import Plan
    from oidocli.train.language_job import train_language_model

    plan = Plan(embedding, hidden, passes)
    perplexity = train_language_model(
        text, model or Recipe.latest().checkpoint, output, plan, threads, lexicon_kb
    )
    console.result(f"{output}: validation perplexity {perplexity:.2f} a piece")
    console.note("To use it, give its path as `file` under `language_model:` in a profile.")


def enhancer(
    speech: Annotated[
        Path, Argument(metavar="SPEECH", help="A folder of clean speech. It needs no transcripts.")
    ],
    noise: Annotated[
        Path | None, Option(metavar="PATH", help="Your own noises, beside the made-up ones.")
    ] = None,
    rooms: Annotated[
        Path | None,
        Option(metavar="PATH", help="Your own rooms' impulse responses, beside the made-up ones."),
    ] = None,
    model: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="The checkpoint whose mel bands it is for. By default, the 80 of NeMo's models.",
        ),
    ] = None,
    output: Annotated[Path, Option(metavar="FILE.npz")] = Path("enhancer.npz"),
    hours: Annotated[
        float, Option(min=0.01, max=100_000, help="Of mixtures to learn from.")
    ] = HOURS,
    threads: Threads = None,
) -> None:
    """Train an enhancer for noise and echo. Run the same command again to resume."""
    require_training_extra()
    from oidocli.train.enhancer_job import Sources, describe, train_enhancer

    left = train_enhancer(Sources(speech, noise, rooms, model), output, hours, threads)
    console.result(f"{output}: validation {describe(left)}")
    console.note("To use it, give its path as `enhancer:` in a profile.")
