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
    for path in sorted(Path(__file__).parent.glob("[a-z]*")):
        source = path / "__init__.py" if path.is_dir() else path
        if source.suffix != ".py":
            continue
        module = ast.parse(source.read_bytes())
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body):
            titles[path.stem] = (ast.get_docstring(module) or path.stem).splitlines()[0]
    return titles


def report(name: str, bench: Bench) -> None:
    """Print one benchmark's tables. Rows that were measured survive whatever stops the rest."""
    rows = []

    def flush() -> None:
        if rows:
            print(table(rows), end="\n\n", flush=True)
            rows.clear()

    try:
        for row in importlib.import_module(f"benchmarks.{name}").run(bench):
            if isinstance(row, str):
                flush()
                print(row, end="\n\n", flush=True)
            else:
                rows.append(row)
    except UnavailableError as error:
        print(f"Skipped: {error}\n")
    except ModuleNotFoundError as error:
        print(f"Skipped: {error}. `make bench` installs the Python peers.\n")
    finally:
        flush()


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
    breadth = parser.add_argument_group("options of breadth")
    breadth.add_argument("--only", action="append", metavar="TEXT", help="features that start so")
    breadth.add_argument("--warm", action="store_true", help="use the kernels already compiled")
    breadth.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in titles]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(titles)}")

    print(hardware(), end="\n\n")
    if options.quick:
        print("A quick run on small inputs. The targets are set for the full size.\n")
    only = tuple(options.only or [""])
    bench = Bench(options.data, options.quick, only, options.warm, options.cpu)
    for name in options.names or titles:
        print(f"## {name}: {titles[name]}\n", flush=True)
        report(name, bench)


if __name__ == "__main__":
    main()
