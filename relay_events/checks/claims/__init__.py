"""The checks that need only the diff: is the work that the builder claims really there?"""
