"""Live recognition: poses in, events out. These bind runtime/include/edgegcn_live.h."""
