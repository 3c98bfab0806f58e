from dataclasses import asdict

from typer import Exit

from oidocli import console
from oidocli.cli.options import Json, Port, Profile


def doctor(port: Port = None, profile: Profile = None, as_json: Json = False) -> None:
    """Check tools, build, board and microphone, and say how to fix each."""
    from oidocli.board.doctor import examine

    failed = False
    for finding in examine(port, profile):
        failed |= finding.verdict == "failed"
        if as_json:
            console.result_json(asdict(finding))
        else:
            fix = f"\n{'':25}{finding.fix}" if finding.fix else ""
            console.result(f"{finding.verdict:9}{finding.check:16}{finding.detail}{fix}")
    raise Exit(int(failed))
