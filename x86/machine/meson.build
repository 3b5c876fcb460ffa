sources += files(
  'allocate/allocate.c',
  'allocate/check.c',
  'allocate/joins.c',
  'allocate/liveness.c',
  'allocate/loops.c',
  'allocate/moves.c',
  'allocate/slots.c',
  'code.c',
  'flow.c',
  'optimize.c',
  'schedule.c',
  'sink.c',
)
