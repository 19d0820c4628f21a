"""The one record of a term: facts in the gradebook, settings in files, and grades worked out from both."""
