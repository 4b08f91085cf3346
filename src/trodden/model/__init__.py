"""The public face: `Model`, with one module for each of its sides, and the calls that write one."""

from trodden.model.facade import Model, open
from trodden.model.writing import block, build, forget, unblock, update

__all__ = ["Model", "block", "build", "forget", "open", "unblock", "update"]
