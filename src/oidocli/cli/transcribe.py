from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from oidocli.cli.options import (
    Board,
    Commands,
    CommandThreshold,
    Hotwords,
    Json,
    LeadingPhrase,
    Port,
    Profile,
    refuse_together,
)
from oidocli.words.settings import WordSettings


def transcribe(
    files: Annotated[
        list[str],
        Argument(help="Audio of any common format, or folders of it; - is standard input."),
    ],
    profile: Profile = None,
    board: Board = False,
    port: Port = None,
    hotwords: Hotwords = None,
    commands: Commands = None,
    command_threshold: CommandThreshold = None,
    leading_phrase: LeadingPhrase = None,
    form: Annotated[
        Literal["text", "csv", "srt", "vtt"],
        Option("--format", help="Plain text, a table, or subtitles."),
    ] = "text",
    output_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Write each file's subtitles in this folder.")
    ] = None,
    as_json: Json = False,
    partial: Annotated[
        bool, Option("--partial", help="With --json, add objects while the audio arrives.")
    ] = False,
) -> None:
    """Turn audio files into text, on this computer or a board.

    A file that cannot be read does not stop the others, but makes the exit status 1.
    """
    from oidocli import console
    from oidocli.devices import open_device
    from oidocli.output import Writer
    from oidocli.output.records import JsonWriter
    from oidocli.output.subtitles import SubtitleWriter
    from oidocli.output.table import CsvWriter
    from oidocli.output.text import TextWriter
    from oidocli.transcription import find_recordings, transcribe_files

    is_subtitles = form in ("srt", "vtt")
    refuse_together({"--json": as_json, f"--format {form}": form != "text"})
    if partial and not as_json:
        raise BadParameter("--partial needs --json. Text shows partial results on a terminal.")
    if output_dir and not is_subtitles:
        raise BadParameter("--output-dir needs --format srt or --format vtt.")
    if files.count("-") > 1:
        raise BadParameter("Standard input can be read only once.")
    recordings, all_found = find_recordings(files)
    if not recordings:
        raise Exit(1)
    if len(recordings) > 1 and is_subtitles and not output_dir:
        raise BadParameter("Each recording needs a subtitle file of its own. Add --output-dir DIR.")

    paths = [recording.file for recording in recordings]
    writer: Writer = TextWriter(names_files=paths != files or len(paths) > 1)
    if form != "text":
        console.results_in_utf8()
        writer = SubtitleWriter(form, recordings, output_dir) if is_subtitles else CsvWriter()
    words = WordSettings(hotwords, None, commands, command_threshold, leading_phrase)
    with open_device(profile, board, port, words, or_starter=True) as device:
        if as_json:
            writer = JsonWriter(device.profile, device.name, partial)
        else:
            console.note(f"Profile {device.profile}, on the {device.name}.")
        if not (transcribe_files(device, paths, writer) and all_found):
            raise Exit(1)
