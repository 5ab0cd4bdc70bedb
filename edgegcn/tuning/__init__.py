"""Choosing each layer's tile by timing compiled candidates on this machine's GPU. It needs only the plain install."""
