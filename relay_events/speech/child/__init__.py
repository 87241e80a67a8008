"""The process that decodes one recording and runs the model, and then ends."""
