"""Reading notebooks as people really save them, and finding the code in them."""
