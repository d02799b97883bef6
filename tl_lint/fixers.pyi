from fixers import *  # noqa: F403
