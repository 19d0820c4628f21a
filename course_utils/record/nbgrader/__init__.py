"""The one adapter: all that is known of nbgrader's tables, which are a view of the record."""
