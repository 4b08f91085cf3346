"""What the requests of one worker share."""

import os
from pathlib import Path

from trodden.model import Model
from trodden.server.options import Options


class Service:
    def __init__(self, folder: Path, options: Options) -> None:
        self.options = options
        self.admin_key = os.environ.get("TRODDEN_ADMIN_KEY", "").encode()
        self.model = Model(folder)
        self.model.warm()
