"""The NOTICE that goes with a build."""

from pathlib import Path

from oidocli.pipeline.folder import FIRMWARE, MODEL, NOTICE, Manifest

UNKNOWN_LICENCE = "not stated; the checkpoint's own terms apply"


def write_notice(folder: Path, manifest: Manifest) -> None:
    origin = manifest.checkpoint
    source = origin.repository and f"https://huggingface.co/{origin.repository}"
    parts: dict[str, dict[str, str | None]] = {
        f"{MODEL}: weights and vocabulary": {
            "Made from": origin.file,
            "SHA-256": origin.sha256,
            "By": origin.credit,
            "Published at": source,
            "Licence": origin.licence or UNKNOWN_LICENCE,
            "Changes": "converted to integers and repacked",
        },
        f"{MODEL}: self-test clip": {
            "Made from": "synthetic speech, in a Piper voice trained on public-domain audio",
            "Licence": "Apache-2.0, as part of oido",
        },
    }
    if language := manifest.language_model:
        parts[f"{MODEL}: language model"] = {
            "Made from": language.file,
            "SHA-256": language.sha256,
            "Trained on": language.credit,
            "Licence": language.licence or "not stated; the terms of its training text apply",
        }
    if (folder / FIRMWARE).is_dir():
        parts[f"{FIRMWARE}/"] = {
            "Made from": "oido's engine and application, and Espressif's ESP-IDF",
            "Licence": "Apache-2.0; ESP-IDF lists its third-party parts in docs/en/COPYRIGHT.rst",
        }
    lines = [f"Built by oido {manifest.oido_version} from the profile {manifest.profile}."]
    for part, facts in parts.items():
        lines += ["", part, *(f"  {name}: {fact}" for name, fact in facts.items() if fact)]
    (folder / NOTICE).write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
