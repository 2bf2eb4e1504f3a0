"""Tables, charts and pages made from runs, and what the terminal shows while they train."""
