"""Each user's own latest searches, which complete for that user only."""
