def profiles() -> None:
    """List the profiles that come with oido."""
    from oidocli.pipeline.report import print_profiles

    print_profiles()
