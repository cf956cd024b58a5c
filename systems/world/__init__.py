"""Objects, their state and their hierarchy."""
