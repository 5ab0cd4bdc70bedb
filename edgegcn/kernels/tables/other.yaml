# Not timed. The defaults are sized so that no kernel spills registers and two blocks share a multiprocessor.
defaults:
  similarity:
  - {rows: 128, inputs: 32, outputs: 32}
  graph_conv:
  - {rows: 64, inputs: 16, outputs: 128, joints: 16}
  - {rows: 64, inputs: 32, outputs: 64}
  temporal_conv:
  - {rows: 128, inputs: 32, outputs: 128, warps: 8}
  - {rows: 128, inputs: 32, outputs: 64}
  frame_graphs:
  - {rows: 128, inputs: 16, outputs: 16, stages: 1}
  frame_chain:
  - {rows: 32, inputs: 64, outputs: 64}
candidates:
  similarity:
  - {rows: 128, inputs: 32, outputs: 32}
  - {rows: 128, inputs: 64, outputs: 32, subsets: 3, stages: 2}
  - {rows: 64, inputs: 128, outputs: 32, subsets: 3, stages: 2}
  - {rows: 128, inputs: 64, outputs: 64, warps: 8}
  - {rows: 128, inputs: 64, outputs: 32, steps: 8}
  - {rows: 128, inputs: 64, outputs: 32, subsets: 3, steps: 8, stages: 2}
  - {rows: 256, inputs: 32, outputs: 32, warps: 8, steps: 16}
  graph_conv:
  - {rows: 128, inputs: 32, outputs: 64, joints: 32, stages: 2}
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
  frame_graphs:
  - {rows: 64, inputs: 16, outputs: 16, stages: 1}
  - {rows: 128, inputs: 16, outputs: 16, stages: 1, warps: 8}
  - {rows: 256, inputs: 16, outputs: 16, stages: 1, warps: 8}
  frame_chain:
  - {rows: 32, inputs: 32, outputs: 64, stages: 4}
  - {rows: 32, inputs: 64, outputs: 64, stages: 2}
  - {rows: 32, inputs: 64, outputs: 64, stages: 5}
  - {rows: 64, inputs: 128, outputs: 64}
tuned: {}
