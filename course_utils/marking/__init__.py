"""The marking page, and marks through a spreadsheet."""
