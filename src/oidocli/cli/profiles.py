from oidocli.cli.options import Json


def profiles(as_json: Json = False) -> None:
    """List the profiles that come with oido: size, accuracy, speed and licence."""
    from oidocli.profile.figures import print_profiles

    print_profiles(as_json=as_json)
