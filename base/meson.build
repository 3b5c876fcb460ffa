sources += files(
  'arena.c',
  'source.c',
  'table.c',
  'text.c',
)
