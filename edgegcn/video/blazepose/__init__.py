"""Google's BlazePose (Apache-2.0) in LiteRT, for several people.

The constants here are those of the graphs in `mediapipe` 0.10.21, which the networks were trained for.
"""
