import trodden
from trodden.cli.options import ModelFolder
from trodden.cli.output import progress


def command(model: ModelFolder, /, *, user: str) -> None:
    """Remove a person from the retained events and from all that was learned from them.

    Parameters
    ----------
    user
        The user id, as the logs spell it.
    """
    with progress() as step:
        parts = trodden.forget(model, user, progress=step)
    print(f"Removed from: {', '.join(parts)}" if parts else "The model does not know this user.")
