"""Finds the lane and step that wrote a line, whatever happened to the history since.

Where the trees allow two stories, it names no lane. That holds for a line that:

- a formatter joined with another author's, or that is boilerplate left in place while its block is replaced;
- is short, and added by a commit that deletes a file with the same line;
- is in one of two like files that a commit renames, or in a file that a squash renames and copies, unless a landing
  saw the rename;
- moved alone while one that begins alike took its place, or is in one of two like definitions where there was one;
- was put in two places by the commit that removed it, or written alike by two lanes and squashed.
"""
