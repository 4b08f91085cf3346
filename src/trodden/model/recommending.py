"""The side of `Model` for feeds."""

from trodden.model.base import ModelBase


class Recommending(ModelBase):
    pass
