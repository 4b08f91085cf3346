"""The side of `Model` for questions and answers."""

from trodden.model.base import ModelBase


class Answering(ModelBase):
    pass
