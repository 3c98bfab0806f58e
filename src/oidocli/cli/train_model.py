import re
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from oidocli.cli.options import PROFILE, AcceptTerms, refuse_together
from oidocli.cli.train import Threads, require_training_extra
from oidocli.profile.names import DEFAULT, bundled_names

_WIDTH, _BLOCKS, _PIECES = 144, 8, 127


def model(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Manifests, or folders of LibriSpeech or Common Voice."),
    ],
    output: Annotated[Path, Option(metavar="NAME.oido", help="A new file.")] = Path("model.oido"),
    model: Annotated[
        Path | None, Option(metavar="PATH", help="Start from this .nemo, .oido or .tnm file.")
    ] = None,
    profile: Annotated[
        str | None,
        Option(
            metavar=PROFILE,
            help=f"Start from this profile's checkpoint. By default, {DEFAULT}'s.",
            autocompletion=bundled_names,
        ),
    ] = None,
    scratch: Annotated[bool, Option("--scratch", help="Start from random weights.")] = False,
    width: Annotated[
        int | None, Option(min=16, max=496, help=f"Of a new model, in 16s. By default, {_WIDTH}.")
    ] = None,
    blocks: Annotated[
        int | None, Option(min=1, max=64, help=f"Of a new model. By default, {_BLOCKS}.")
    ] = None,
    new_vocabulary: Annotated[
        bool, Option("--new-vocabulary", help="Learn pieces from the text, for another language.")
    ] = False,
    pieces: Annotated[
        int | None, Option(min=2, max=8191, help=f"How many to learn. By default, {_PIECES}.")
    ] = None,
    vocabulary: Annotated[
        Path | None, Option(metavar="FILE.model", help="Use this SentencePiece model's pieces.")
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The speech's language, such as es.")
    ] = None,
    text: Annotated[
        Path | None,
        Option(metavar="FILE", help="Sentences to train a language model on; plain or .xz."),
    ] = None,
    streaming: Annotated[bool, Option("--streaming", help="Train with no look-ahead.")] = False,
    transducer: Annotated[bool, Option("--transducer", help="Train a transducer head.")] = False,
    freeze_encoder: Annotated[
        bool, Option("--freeze-encoder", help="Train only the head.")
    ] = False,
    int4: Annotated[bool, Option("--int4", help="End with training for 4-bit weights.")] = False,
    int4_passes: Annotated[
        float | None, Option(min=0.001, max=1000, help="For that ending. By default, 1.")
    ] = None,
    validation: Annotated[
        Path | None, Option(metavar="DATA", help="By default, one row in 20, and at most 200.")
    ] = None,
    noise: Annotated[Path | None, Option(metavar="DIR", help="Noises to mix in.")] = None,
    rooms: Annotated[Path | None, Option(metavar="DIR", help="Rooms' impulse responses.")] = None,
    passes: Annotated[
        float | None,
        Option(
            min=0,
            max=10_000,
            help="Over the speech. By default 3; 10 for a new head; 30 from scratch.",
        ),
    ] = None,
    batch_seconds: Annotated[
        float, Option(min=1, max=10_000, help="Of speech in a step, on each device.")
    ] = 120,
    rate: Annotated[float, Option(min=1e-4, help="Times the recipe's learning rates.")] = 1,
    augmentation: Annotated[
        float | None, Option(min=0, max=3, help="Its strength. By default 0.5; 1 from scratch.")
    ] = None,
    devices: Annotated[int, Option(min=1, help="GPUs, or else processes, on each machine.")] = 1,
    machines: Annotated[int, Option(min=1, help="How many run this command together.")] = 1,
    threads: Threads = None,
    save_every: Annotated[int, Option(min=1, metavar="STEPS", help="Also validates.")] = 200,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="List them, and train on the rest.")
    ] = False,
    compact: Annotated[bool, Option("--compact", help="Store weights in 8 bits.")] = False,
    accept_terms: AcceptTerms = False,
) -> None:
    """Train an acoustic model. Run the same command again to resume after an interruption."""
    learns_pieces = new_vocabulary or (scratch and not vocabulary)
    refuse_together({"--scratch": scratch, "--model": model})
    refuse_together({"--scratch": scratch, "--profile": profile})
    refuse_together({"--scratch": scratch, "--freeze-encoder": freeze_encoder})
    refuse_together({"--streaming": streaming, "--freeze-encoder": freeze_encoder})
    refuse_together({"--new-vocabulary": new_vocabulary, "--vocabulary": vocabulary})
    has_new_parts = bool(scratch or new_vocabulary or vocabulary or transducer)
    for is_wrong, problem in (
        ((width or blocks) and not scratch, "--width and --blocks need --scratch."),
        (width and width % 16, "--width must be a multiple of 16."),
        (pieces and not learns_pieces, "--pieces needs --new-vocabulary."),
        (int4_passes and not int4, "--int4-passes needs --int4."),
        (
            text and transducer and not learns_pieces,
            "A transducer takes no language model, --text.",
        ),
        (
            passes == 0 and (has_new_parts or streaming or not int4),
            "--passes 0 is for --int4 alone.",
        ),
        (language and not re.fullmatch("[a-z]{2,3}", language), "--language takes a code: es, ca."),
    ):
        if is_wrong:
            raise BadParameter(problem)

    require_training_extra()
    from oidocli.train.acoustic import Plan
    from oidocli.train.acoustic_job import Finish, Running, train_model
    from oidocli.train.rows import Speech
    from oidocli.train.start import Start
    from oidocli.train.trainer import Processes
    from oidocli.train.untrained import Size

    origin, source = (
        (Size(width or _WIDTH, blocks or _BLOCKS), {})
        if scratch
        else _checkpoint(profile, model, accept_terms)
    )
    own_pieces = (pieces or _PIECES) if learns_pieces else vocabulary
    if passes is None:
        passes = 30 if scratch else 10 if has_new_parts else 3
    if augmentation is None:
        augmentation = 1 if scratch else 0.5
    train_model(
        Speech(tuple(data), validation, noise, rooms, skip_bad_rows),
        Start(origin, own_pieces, streaming, transducer, language, source),
        Plan(passes, batch_seconds, rate, augmentation, scratch, freeze_encoder),
        output,
        Running(Processes(devices, machines), threads, save_every),
        Finish((int4_passes or 1) if int4 else None, text, compact),
    )


def _checkpoint(
    profile: str | None, model: Path | None, accept_terms: bool
) -> tuple[Path, dict[str, str]]:
    """With its language, credit, licence and terms."""
    from oidocli.model.trained_file import SOURCE_KEYS
    from oidocli.pipeline.recipe import Recipe
    from oidocli.pipeline.terms import require_acceptance
    from oidocli.train.trainer import is_first_process

    recipe = Recipe(profile or DEFAULT, model)
    if is_first_process():
        require_acceptance(recipe.source, accepted=accept_terms)
    return recipe.checkpoint, recipe.source.model_dump(include=set(SOURCE_KEYS), exclude_none=True)
