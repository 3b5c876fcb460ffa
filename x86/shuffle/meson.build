sources += files(
  'cost.c',
  'emit.c',
  'explain.c',
  'lanes.c',
  'loads.c',
  'moves.c',
  'network.c',
  'pairs.c',
  'search.c',
  'splits.c',
)
