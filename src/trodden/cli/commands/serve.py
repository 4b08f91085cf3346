from trodden.cli.options import ModelFolder


def command(
    model: ModelFolder, /, *, host: str = "127.0.0.1", port: int = 8000, workers: int = 1
) -> None:
    """Serve a model over HTTP.

    Parameters
    ----------
    host
        The address to listen on. The default is reachable from this machine only.
    port
        The port to listen on.
    workers
        How many processes answer requests. They share the model's memory.
    """
    from trodden.server import serve

    serve(model, host=host, port=port, workers=workers)
