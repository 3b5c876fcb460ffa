sources += files('machine.c')
