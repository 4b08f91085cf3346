import trodden
from trodden.cli.options import ModelFolder


def command(model: ModelFolder, /) -> None:
    """Check every file of a model against its checksum."""
    snapshot = trodden.open(model).snapshot
    snapshot.verify()
    print(f"{model} is sound: {', '.join(snapshot.parts)}")
