# Not timed. The defaults are sized so that no kernel spills registers and two blocks share a multiprocessor.
# Orin has at most 16 multiprocessors, so `similarity` takes long slices, which write fewer partial sums.
# Narrow layers aggregate first, which takes far fewer instructions on the emulator.
defaults:
  similarity:
  - {rows: 128, inputs: 64, outputs: 32, steps: 8}
  graph_conv:
  - {rows: 64, inputs: 16, outputs: 128, joints: 16}
  - {rows: 128, inputs: 32, outputs: 64, joints: 32, stages: 2}
  - {rows: 64, inputs: 32, outputs: 64}
  temporal_conv:
  - {rows: 128, inputs: 32, outputs: 128, warps: 8}
  - {rows: 128, inputs: 32, outputs: 64}
candidates:
  similarity:
  - {rows: 128, inputs: 32, outputs: 32}
  - {rows: 128, inputs: 64, outputs: 32, subsets: 3, stages: 2}
  - {rows: 64, inputs: 128, outputs: 32, subsets: 3, stages: 2}
  - {rows: 128, inputs: 64, outputs: 64, warps: 8}
  - {rows: 128, inputs: 64, outputs: 32}
  - {rows: 128, inputs: 64, outputs: 32, subsets: 3, steps: 8, stages: 2}
  - {rows: 256, inputs: 32, outputs: 32, warps: 8, steps: 16}
  graph_conv:
  - {rows: 128, inputs: 16, outputs: 128, joints: 32}
  - {rows: 64, inputs: 32, outputs: 128, joints: 16, stages: 2}
  - {rows: 128, inputs: 16, outputs: 128, joints: 16, warps: 8}
  - {rows: 64, inputs: 64, outputs: 64}
  - {rows: 64, inputs: 64, outputs: 128}
  - {rows: 128, inputs: 32, outputs: 128, warps: 8}
  temporal_conv:
  - {rows: 128, inputs: 32, outputs: 128, stages: 4}
  - {rows: 128, inputs: 64, outputs: 128, warps: 8}
  - {rows: 128, inputs: 32, outputs: 256, warps: 8}
  - {rows: 256, inputs: 32, outputs: 128, warps: 8}
  - {rows: 256, inputs: 32, outputs: 64}
  - {rows: 64, inputs: 64, outputs: 64}
  - {rows: 128, inputs: 32, outputs: 64, phases: 2}
tuned: {}
