"""How long jobs say what they are doing. Unless a caller listens, their steps go to the log."""

import logging
from collections.abc import Callable

Progress = Callable[[str], None]

logger = logging.getLogger("trodden")
