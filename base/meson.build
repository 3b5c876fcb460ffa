sources += files(
  'arena.c',
  'source.c',
  'sort.c',
  'table.c',
  'text.c',
)
