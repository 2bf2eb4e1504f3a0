"""Names and values as sparse counts of their pieces. It needs no model, and takes any script."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from kgx.alignment.matrices import counted
from kgx.data.dataset import Numbering

_ADDRESS = re.compile(r"^\w+://(?:[^/]*/(?:resource|entity|wiki|property|ontology)/|.*[/#](?=.))")
_RDF_SUFFIX = re.compile(r"(?<=\")@[a-zA-Z-]+$|\^\^\S+$")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST = 1000  # characters of a value that count
_FIRST_DENSE_SCRIPT = 0x2E80  # from here on, as in Chinese, one character says about as much as a word


def label(name: str) -> str:
    """The part of a name or an address that people read."""
    return unquote(_ADDRESS.sub("", name.strip("<>"))).replace("_", " ")


def literal(value: str) -> str:
    """A value without the quotes, type and language that RDF gives it."""
    return label(value) if _ADDRESS.match(value) else _RDF_SUFFIX.sub("", value).strip('"')[:_LONGEST]


def plain(texts: Iterable[str]) -> list[str]:
    """In lower case, without accents or punctuation. The marks that other scripts spell with stay."""

    def bare(text: str) -> str:
        if text.isascii():
            return re.sub(r"[\W_]+", " ", text)
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        return re.sub(r"[\W_]", lambda sign: sign[0] if unicodedata.category(sign[0])[0] == "M" else " ", text)

    return [" ".join(bare(text).split()).casefold() for text in texts]


def ngrams(texts: Sequence[str], pairs: bool = True) -> csr_array:
    """[texts, n-grams] of plain texts: triples of characters, pairs, and in dense scripts single characters too.

    Without `pairs`, only dense scripts give pairs.
    """
    padded = [f" {text} \0" if text else "\0" for text in texts]
    first = np.frombuffer(f"{''.join(padded)}\0\0".encode("utf-32-le"), np.uint32).astype(np.int64)
    first, second, third = first[:-2], first[1:-1], first[2:]
    rows, is_dense = np.repeat(np.arange(len(texts)), [*map(len, padded)]), first >= _FIRST_DENSE_SCRIPT
    is_pair = (first > 0) & (second > 0)
    kinds = (
        (first, is_dense),
        (first << 21 | second, is_pair & (is_dense | pairs)),
        (first << 42 | second << 21 | third, is_pair & (third > 0) & (second != ord(" "))),
    )
    numbered = ((rows[wanted], *pd.factorize(codes[wanted])) for codes, wanted in kinds)
    return hstack([counted(row, column, (len(texts), max(1, len(seen)))) for row, column, seen in numbered], "csr")


def tokens(texts: Sequence[str], split: Callable[[str], Iterable[str]] = str.split) -> csr_array:
    """[texts, tokens]."""
    numbers = Numbering()
    entries = ((row, numbers[token]) for row, text in enumerate(texts) for token in split(text) if token)
    pairs: np.ndarray = np.fromiter(entries, np.dtype((np.int64, 2)))
    return counted(pairs[:, 0], pairs[:, 1], (len(texts), max(1, len(numbers))))
