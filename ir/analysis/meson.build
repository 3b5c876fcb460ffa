sources += files(
  'alias.c',
  'cfg.c',
  'demand.c',
  'history.c',
  'linear.c',
  'loop.c',
  'origin.c',
  'range.c',
  'uses.c',
)
