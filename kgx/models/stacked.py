"""The default for uncertain graphs."""

from kgx.models.complex import ComplEx


class Stacked(ComplEx):
    """ComplEx, trained to rank, under the stacked head."""
