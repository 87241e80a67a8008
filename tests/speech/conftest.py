from tests.support.hearing import verbatim, whisper  # noqa: F401
