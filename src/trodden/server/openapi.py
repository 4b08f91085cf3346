"""The OpenAPI 3.1 document, generated from the routes' types and docstrings."""

import inspect
from importlib.metadata import version
from typing import Any

import msgspec

from trodden.server.routing import Route
from trodden.server.shapes import Problem


def describe(routes: list[Route]) -> dict[str, Any]:
    types = [Problem, *(shape for route in routes for shape in (route.request, route.reply))]
    template = "#/components/schemas/{name}"
    references, schemas = msgspec.json.schema_components(types, ref_template=template)
    reference = dict(zip(types, references, strict=True))

    def content(shape: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": reference[shape]}}}

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
        operation = paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.handler.__name__,
            "summary": summary,
            "description": description,
            "responses": {
                "200": {"description": "Success.", **content(route.reply)},
                "4XX": {"description": "The request cannot be answered.", **content(Problem)},
            },
        }
        if route.method == "POST":
            operation["requestBody"] = {"required": True, **content(route.request)}
        else:
            fields = schemas[reference[route.request]["$ref"].rpartition("/")[2]]
            operation["parameters"] = [
                {"name": name, "in": "query", "required": name in fields["required"], "schema": of}
                for name, of in fields["properties"].items()
            ]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Trodden", "version": version("trodden")},
        "paths": paths,
        "components": {"schemas": schemas},
    }
