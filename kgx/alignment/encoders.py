"""Texts as dense vectors: hashed character n-grams, or any Hugging Face encoder."""

import hashlib
import json
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from platformdirs import user_cache_path
from safetensors.torch import load_file, save_file
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from kgx.alignment.matrices import by_rarity, counted
from kgx.alignment.text import ngrams, plain
from kgx.errors import UserError, require
from kgx.files import replacing, slug

log = logging.getLogger(__name__)

NGRAMS = "ngrams"
_MOST_TOKENS = 64  # of a text
_BATCH_TOKENS = 4096


def encode(texts: Sequence[str], encoder: str, layers: int | None, dim: int, device: torch.device) -> Tensor:
    """[texts, dim], of unit length. An empty text gives zeros. `layers` is how many of a transformer's are run."""
    if encoder == NGRAMS:
        return hashed(by_rarity(ngrams(plain(texts))), dim).to(device)
    distinct, places = np.unique(np.array(texts, object), return_inverse=True)
    vectors = _whitened(_cached(distinct.tolist(), encoder, layers, device).float())
    rotation = torch.nn.init.orthogonal_(torch.empty(vectors.shape[1], dim), generator=torch.Generator().manual_seed(0))
    vectors = functional.normalize(vectors @ rotation) * torch.from_numpy(distinct != "")[:, None]
    return vectors[places].to(device)


def hashed(features: csr_array, dim: int) -> Tensor:
    """Dense rows of unit length, whose products estimate the cosines of the sparse ones."""
    rng, width = np.random.default_rng(0), features.shape[1]
    buckets = counted(np.arange(width), rng.integers(dim, size=width), (width, dim), rng.choice([-1, 1], width))
    vectors = torch.from_numpy((features @ buckets).toarray())
    return functional.normalize(vectors, out=vectors)


def _whitened(vectors: Tensor) -> Tensor:
    """A transformer's vectors vary mostly along a few directions, which would drown the rest in a cosine."""
    vectors -= vectors.mean(0)
    variances, axes = torch.linalg.eigh(vectors.T @ vectors)
    return vectors @ (axes * (variances + 0.1 * variances.mean() + 1e-12).rsqrt())


def _cached(texts: list[str], encoder: str, layers: int | None, device: torch.device) -> Tensor:
    transformers: Any = require("transformers", "text")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        depth = {} if layers is None else {"num_hidden_layers": layers}
        model = transformers.AutoModel.from_pretrained(encoder, trust_remote_code=False, dtype=torch.float32, **depth)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load model.encoder={encoder}: {str(error).splitlines()[0]}") from error
    # The weights are part of the key, since a folder or a hub's branch may come to hold others.
    weights = [float(weight.detach().flatten()[:1000].sum()) for weight in model.parameters()]
    key = hashlib.sha256(json.dumps([texts, weights]).encode()).hexdigest()[:24]
    file = user_cache_path("kgx") / "embeddings" / f"{slug(encoder)}-{key}.safetensors"
    if not file.exists():
        log.info("Encoding %s texts with %s, into %s", f"{len(texts):,}", encoder, file)
        vectors = _run(model.to(device).eval(), tokenizer, texts).half()
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial:
            save_file({"vectors": vectors}, partial)
    return load_file(file)["vectors"]


@torch.no_grad()
def _run(model: Any, tokenizer: Any, texts: list[str]) -> Tensor:
    """The mean over each text's tokens. Texts of one length go together, so nothing is padded."""
    ids = tokenizer(texts, truncation=True, max_length=_MOST_TOKENS)["input_ids"]
    lengths, vectors = np.array([*map(len, ids)]), torch.zeros(len(texts), model.config.hidden_size)
    for length in np.unique(lengths[lengths > 0]):
        for rows in torch.from_numpy(np.flatnonzero(lengths == length)).split(_BATCH_TOKENS // int(length)):
            batch = torch.tensor([ids[row] for row in rows], device=model.device)
            vectors[rows] = model(batch, attention_mask=torch.ones_like(batch)).last_hidden_state.mean(1).cpu()
    return vectors
