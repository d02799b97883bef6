from rules import *  # noqa: F403
