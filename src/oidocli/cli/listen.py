from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from oidocli.cli.options import Json, Port


def listen(
    port: Port = None,
    save: Annotated[
        Path | None, Option(metavar="FILE.wav", help="Save what the board hears in a new file.")
    ] = None,
    seconds: Annotated[
        float | None, Option(min=0, metavar="N", help="Stop at the first pause after so long.")
    ] = None,
    microphone: Annotated[
        str | None, Option(metavar="FILE", help="Use the virtual board, and let it hear this.")
    ] = None,
    fast: Annotated[
        bool, Option("--fast", help="With --microphone, do not keep to real time.")
    ] = False,
    as_json: Json = False,
    partial: Annotated[
        bool, Option("--partial", help="With --json, add objects while someone speaks.")
    ] = False,
) -> None:
    """Show live text from the board's microphone."""
    from oidocli.live.listening import Listening

    if microphone and port not in (None, "virtual"):
        raise BadParameter("--microphone is for the virtual board. Leave --port out.")
    if fast and not microphone:
        raise BadParameter("--fast needs --microphone.")
    if partial and not as_json:
        raise BadParameter("--partial needs --json. Text shows partial results on a terminal.")
    Listening(port, microphone, fast, save, seconds, as_json, partial).run()
