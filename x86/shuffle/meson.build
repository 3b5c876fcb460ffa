sources += files(
  'assemble.c',
  'cost.c',
  'emit.c',
  'explain.c',
  'lanes.c',
  'loads.c',
  'moves.c',
  'network.c',
  'search.c',
  'siblings.c',
  'splits.c',
  'trace.c',
)
