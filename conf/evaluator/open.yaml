# Alignment among all unlinked entities, of which many have no counterpart.
name: open
split: test
hits: [1, 10]
hidden: 0.3 # the share of held-out links whose target is hidden, to supply entities that should go unmatched
