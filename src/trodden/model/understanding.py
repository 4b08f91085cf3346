"""The side of `Model` for units, meanings and seasons."""

from trodden.model.base import ModelBase


class Understanding(ModelBase):
    pass
