"""The parts of entity alignment: text, propagation, search and matching, and the models made of them."""
