from typing import Annotated

from typer import Argument, Exit

from oidocli.cli.options import (
    Board,
    Commands,
    CommandThreshold,
    Hotwords,
    Json,
    LeadingPhrase,
    Port,
    Profile,
)
from oidocli.words.settings import WordSettings


def transcribe(
    files: Annotated[
        list[str],
        Argument(help="Audio of any common format; - is standard input."),
    ],
    profile: Profile = None,
    board: Board = False,
    port: Port = None,
    hotwords: Hotwords = None,
    commands: Commands = None,
    command_threshold: CommandThreshold = None,
    leading_phrase: LeadingPhrase = None,
    as_json: Json = False,
) -> None:
    """Turn audio files into text, on this computer or a board.

    A file that cannot be read does not stop the others, but makes the exit status 1.
    """
    from oidocli.devices import open_device
    from oidocli.transcription import print_transcripts

    words = WordSettings(hotwords, None, commands, command_threshold, leading_phrase)
    with open_device(profile, board, port, words) as device:
        if not print_transcripts(device, files, as_json=as_json):
            raise Exit(1)
