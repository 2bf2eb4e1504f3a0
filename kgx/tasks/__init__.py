"""What is learned and how it is judged. A task joins a graph, a model, a trainer and an evaluator."""
