"""Fast tests that need no other program. They run on the source and on the compiled install."""
