from typing import Annotated

from typer import Option

from oidocli import console


def setup(
    docker: Annotated[
        bool, Option("--docker", help="Pull Espressif's Docker image, and install nothing else.")
    ] = False,
) -> None:
    """Install ESP-IDF, which builds the firmware."""
    from oidocli.board.install import install, pull

    console.result(f"{pull() if docker else install()} is ready. Next: oido build")
