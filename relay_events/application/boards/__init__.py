"""An outside agent's boards of questions."""
