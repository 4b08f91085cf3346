"""Find the benchmarks, run those that were asked for, and print a table for each."""

import argparse
import ast
import importlib
from pathlib import Path

from benchmarks.harness import Bench, UnavailableError
from benchmarks.report import hardware, table


def discover() -> dict[str, str]:
    """Titles by name. Sources are parsed, not imported, since a peer may not be installed."""
    titles = {}
    for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
        module = ast.parse(path.read_bytes())
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body):
            titles[path.stem] = (ast.get_docstring(module) or path.stem).splitlines()[0]
    return titles


def report(name: str, bench: Bench) -> None:
    """Print one benchmark's table. Rows that were measured survive whatever stops the rest."""
    rows = []
    try:
        for row in importlib.import_module(f"benchmarks.{name}").run(bench):
            rows.append(row)
    except UnavailableError as error:
        print(f"Skipped: {error}\n")
    except ModuleNotFoundError as error:
        print(f"Skipped: {error}. `make bench` installs the Python peers.\n")
    finally:
        if rows:
            print(table(rows), end="\n\n", flush=True)


def main() -> None:
    titles = discover()
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure Trodden beside its peers.",
        epilog="\n".join(["benchmarks:", *(f"  {name:14}{titles[name]}" for name in titles)]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="what to run (default: all)")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder of public data sets")
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in titles]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(titles)}")

    print(hardware(), end="\n\n")
    if options.quick:
        print("A quick run on small inputs. The targets are set for the full size.\n")
    for name in options.names or titles:
        print(f"## {name}: {titles[name]}\n", flush=True)
        report(name, Bench(options.data, options.quick))


if __name__ == "__main__":
    main()
