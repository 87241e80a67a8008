from tests.support.backend import backend  # noqa: F401
