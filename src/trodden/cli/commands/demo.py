from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from cyclopts import Parameter

from trodden.cli.output import print_report, progress


def command(
    *,
    output: Annotated[Path | None, Parameter(name=["-o", "--output"])] = None,
    port: int = 8000,
    serve: Annotated[bool, Parameter(negative="--no-serve")] = True,
) -> None:
    """Generate logs, learn from them, show some results and serve them.

    Parameters
    ----------
    output
        A folder in which to keep the log and the model.
    port
        The port to listen on, on 127.0.0.1.
    serve
        Whether to go on to serve the model.
    """
    from trodden import server
    from trodden.demo.tour import run_demo

    with TemporaryDirectory(prefix="trodden-demo-") as scratch:
        with progress() as step:
            model, stops = run_demo(output or Path(scratch), step)
        print("All data is generated. Everything below is learned from it.\n")
        print_report(model.report)
        for call, results in stops:
            print(f"\n{call}\n  " + "\n  ".join(results))
        if serve:
            print(f"\nOpen the playground: http://127.0.0.1:{port}/")
            server.serve(model.folder, port=port)
