"""Finding the line of a wrong answer that is at fault, by trying small edits on the public cases."""
