"""Pose lifters put the root joint at exactly zero, which is also how a missing joint is written."""

from collections.abc import Sequence
from ctypes import byref, c_size_t, c_void_p

import numpy as np

from edgegcn.runtime.library import address, check, function
from edgegcn.skeleton.clips import CFormat, Floats

_restore_roots = function("edgegcn_restore_roots", c_void_p, c_void_p, c_size_t, c_void_p, c_size_t)


def with_root(poses: Floats, root: int, parents: Sequence[int]) -> Floats:
    """In 3D [..., joints, channels], a root of zeros with a neighbour close by becomes nearly zero, and so seen."""
    at_root = poses[..., root, 0]
    if np.count_nonzero(at_root) == at_root.size:
        return poses
    restored, pose = np.array(poses, np.float32, order="C"), CFormat(b"", len(parents), 3, poses.shape[-1] > 3)
    check(_restore_roots(byref(pose), (c_size_t * len(parents))(*parents), root, address(restored), at_root.size))
    return restored
