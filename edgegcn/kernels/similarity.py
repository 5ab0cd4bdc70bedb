"""Activations to each person's own graphs. The twin of `ops.Similarity`."""

import triton
import triton.language as tl

from edgegcn.kernels.features import NARROW


@triton.jit
def similarity(
    x: tl.tensor,
    weight: tl.tensor,  # FP16 [STREAMS, SUBSETS, CHANNELS, source | destination, EMBEDDING]
    bias: tl.tensor,  # FP32 [STREAMS, SUBSETS, source | destination, EMBEDDING]
    priors: tl.tensor,  # FP32 [STREAMS, SUBSETS, scale | fixed, JOINT_TILE, JOINT_TILE], source by destination
    out: tl.tensor,  # With one slice, `adjacency`'s graphs. Otherwise its shares.
    STREAMS: tl.constexpr,
    SUBSETS: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    NARROW_STREAMS: tl.constexpr,  # As for `graph_conv`.
    EMBEDDING: tl.constexpr,
    TERMS: tl.constexpr,
    TANH: tl.constexpr,
    SLICES: tl.constexpr,
    STEPS: tl.constexpr,
    SUBSET_TILE: tl.constexpr,
    FRAME_TILE: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
    EMBEDDING_TILE: tl.constexpr,
) -> None:
    """One slice of frames' share of the joint-by-joint products. A lone slice finishes the graphs too."""
    AREA: tl.constexpr = JOINT_TILE * JOINT_TILE
    first_subset, part, pair = tl.program_id(0) * SUBSET_TILE, tl.program_id(1), tl.program_id(2)
    x += pair.to(tl.int64) * (FRAMES * JOINTS * CHANNELS)
    stream = pair % STREAMS
    layer = stream * SUBSETS + first_subset
    # Joint-major rows, so that [rows, embedding] reshapes to [joint, frames * embedding].
    rows = tl.arange(0, JOINT_TILE * FRAME_TILE)[:, None]
    joint = rows // FRAME_TILE
    products = (tl.zeros((JOINT_TILE, JOINT_TILE), tl.float32),) * SUBSET_TILE
    for narrow in tl.static_range(2 if NARROW_STREAMS else 1):
        if NARROW_STREAMS == 0 or (NARROW_STREAMS >> stream) % 2 == narrow:
            for step in range(STEPS):
                frame = (part * STEPS + step) * FRAME_TILE + rows % FRAME_TILE
                source = (x + (frame * JOINTS + joint) * CHANNELS, (joint < JOINTS) & (frame < FRAMES))
                updated = products[:0]
                for index in tl.static_range(SUBSET_TILE):
                    own_weight = weight + (layer + index) * (CHANNELS * 2 * EMBEDDING)
                    added = _add_products(
                        products[index], source, (own_weight, bias + (layer + index) * (2 * EMBEDDING)),
                        NARROW if narrow else CHANNELS, EMBEDDING, NARROW if narrow else CHANNEL_TILE, EMBEDDING_TILE,
                    )  # fmt: skip
                    updated += (added,)
                products = updated
    side = tl.arange(0, JOINT_TILE)
    for index in tl.static_range(SUBSET_TILE):
        target = out + ((pair.to(tl.int64) * SUBSETS + first_subset + index) * SLICES + part) * AREA
        if SLICES == 1:
            _store_graph(
                target, products[index], side[None, :], priors + (layer + index) * 2 * AREA, JOINTS, TERMS, TANH
            )
        else:
            tl.store(target + side[:, None] * JOINT_TILE + side[None, :], products[index])


@triton.jit
def _add_products(
    products: tl.tensor,
    source: tl.tuple,  # Pointers to the rows of x, and which of them exist.
    embedding: tl.tuple,  # One subset's weight and bias.
    CHANNELS: tl.constexpr,
    EMBEDDING: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
    EMBEDDING_TILE: tl.constexpr,
) -> tl.tensor:
    """Both embeddings come from one matrix product."""
    rows, exist = source
    weight, bias = embedding
    JOINT_TILE: tl.constexpr = products.shape[0]
    DEPTH: tl.constexpr = rows.shape[0] // JOINT_TILE * EMBEDDING_TILE
    both = tl.arange(0, 2 * EMBEDDING_TILE)[None, :]
    for first in range(0, EMBEDDING, EMBEDDING_TILE):
        column = both // EMBEDDING_TILE * EMBEDDING + first + both % EMBEDDING_TILE
        embedded = tl.zeros((rows.shape[0], 2 * EMBEDDING_TILE), tl.float32) + tl.load(bias + column)
        for start in range(0, CHANNELS, CHANNEL_TILE):
            channel = start + tl.arange(0, CHANNEL_TILE)
            weights = tl.load(weight + channel[:, None] * (2 * EMBEDDING) + column)
            embedded = tl.dot(tl.load(rows + channel[None, :], exist, 0.0), weights, embedded)
        halves = tl.reshape(tl.where(exist, embedded.to(tl.float16), 0.0), (rows.shape[0], 2, EMBEDDING_TILE))
        left, right = tl.split(tl.permute(halves, 0, 2, 1))
        left, right = tl.reshape(left, (JOINT_TILE, DEPTH)), tl.reshape(right, (JOINT_TILE, DEPTH))
        products = tl.dot(left, tl.trans(right), products)
    return products


@triton.jit
def adjacency(
    shares: tl.tensor,  # FP32 [person, STREAMS, SUBSETS, SLICES, JOINT_TILE, JOINT_TILE]
    priors: tl.tensor,
    graphs: tl.tensor,  # FP16 [person, STREAMS, SUBSETS, JOINT_TILE, JOINT_TILE], destination by source
    STREAMS: tl.constexpr,
    SUBSETS: tl.constexpr,
    JOINTS: tl.constexpr,
    TERMS: tl.constexpr,
    TANH: tl.constexpr,
    SLICES: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    DESTINATION_TILE: tl.constexpr,
) -> None:
    """Add up the slices' shares, and finish the graphs."""
    subset, pair = tl.program_id(1), tl.program_id(2)
    AREA: tl.constexpr = JOINT_TILE * JOINT_TILE
    graph = pair.to(tl.int64) * SUBSETS + subset
    destination = tl.program_id(0) * DESTINATION_TILE + tl.arange(0, DESTINATION_TILE)[None, :]
    at = tl.arange(0, JOINT_TILE)[:, None] * JOINT_TILE + destination
    total = tl.zeros((JOINT_TILE, DESTINATION_TILE), tl.float32)
    for part in tl.static_range(SLICES):
        total += tl.load(shares + (graph * SLICES + part) * AREA + at)
    priors += (pair % STREAMS * SUBSETS + subset) * 2 * AREA
    _store_graph(graphs + graph * AREA, total, destination, priors, JOINTS, TERMS, TANH)


@triton.jit
def _store_graph(
    graph: tl.tensor,
    total: tl.tensor,
    destination: tl.tensor,
    priors: tl.tensor,
    JOINTS: tl.constexpr,
    TERMS: tl.constexpr,
    TANH: tl.constexpr,
) -> None:
    """Average the products, take their tanh or their softmax over source joints, scale them and add the fixed graph."""
    JOINT_TILE: tl.constexpr = total.shape[0]
    source = tl.arange(0, JOINT_TILE)[:, None]
    if TANH:
        activated = 2 * tl.sigmoid(total * (2.0 / TERMS)) - 1
    else:
        score = tl.where(source < JOINTS, total * (1.0 / TERMS), float("-inf"))
        odds = tl.exp(score - tl.max(score, 0)[None, :])
        activated = odds / tl.sum(odds, 0)[None, :]
    priors += source * JOINT_TILE + destination
    value = activated * tl.load(priors) + tl.load(priors + JOINT_TILE * JOINT_TILE)
    tl.store(graph + destination * JOINT_TILE + source, value.to(tl.float16))
