sources += files(
  'clean_up.c',
  'loops.c',
  'outcome.c',
  'plan.c',
  'regions.c',
  'strategies.c',
  'versions.c',
)
