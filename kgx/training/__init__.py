"""One gradient loop, and its parts: batches, negatives, losses, optimisers and schedules."""
