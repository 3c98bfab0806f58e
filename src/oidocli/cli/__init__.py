"""The `oido` command. Each command imports what it needs when it runs, so that help is instant."""

import io
import sys

import typer

from oidocli import console
from oidocli.cli import (
    bench_librispeech,
    bench_manifest,
    bench_noise,
    bench_speed,
    build,
    doctor,
    firmware,
    flash,
    inspect,
    listen,
    pack,
    profiles,
    quantize,
    setup,
    train,
    train_model,
    transcribe,
)
from oidocli.cli.options import Version
from oidocli.errors import OidoError

app = typer.Typer(
    name="oido",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
bench = typer.Typer(help="Measure accuracy or speed.", no_args_is_help=True)
training = typer.Typer(help="Train a model. Needs the `train` extra.", no_args_is_help=True)

app.command()(build.build)
app.command()(flash.flash)
app.command()(transcribe.transcribe)
app.command()(listen.listen)
app.command()(setup.setup)
app.command()(doctor.doctor)
app.command()(profiles.profiles)
app.command()(inspect.inspect)
app.command()(quantize.quantize)
app.command()(pack.pack)
app.command()(firmware.firmware)
app.add_typer(bench, name="bench")
bench.command()(bench_librispeech.librispeech)
bench.command()(bench_manifest.manifest)
bench.command()(bench_noise.noise)
bench.command()(bench_speed.speed)
app.add_typer(training, name="train")
training.command()(train_model.model)
training.command()(train.lm)
training.command()(train.enhancer)


@app.callback()
def oido(version: Version = False) -> None:
    """Open-vocabulary speech recognition for the ESP32-S3."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="oido")
    except OidoError as error:
        console.error(error)
        sys.exit(1)
    except OSError as error:  # a full disk, or a folder that cannot be written
        if error.errno is None:
            raise
        problem = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
        advice = "Check free space and permissions there. OIDO_HOME moves oido's cache and state."
        console.error(OidoError(problem, advice))
        sys.exit(1)
