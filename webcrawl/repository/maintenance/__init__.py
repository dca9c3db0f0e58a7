"""Work on jobs that are at rest: verifying, merging, and rebuilding or deleting a frontier."""
