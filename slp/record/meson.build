sources += files(
  'causes.c',
  'names.c',
  'near_seeds.c',
  'record.c',
)
