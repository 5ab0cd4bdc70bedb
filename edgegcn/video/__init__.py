"""From a video file, a camera or a URL to the poses in each of its frames. Its modules need the `video` extra."""
