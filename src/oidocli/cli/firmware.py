from oidocli.cli.options import Profile


def firmware(profile: Profile = None) -> None:
    """Step 3 of build: add the firmware, with your ESP-IDF."""
    from oidocli.pipeline import report, steps
    from oidocli.pipeline.folder import Build

    report.print_built(steps.add_firmware(Build.find(profile)))
