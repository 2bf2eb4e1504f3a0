"""Many runs from one command: planning trials, choosing the next ones, and launching them."""
