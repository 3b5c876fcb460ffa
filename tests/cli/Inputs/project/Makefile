CFLAGS = -O2 -MMD

mixer: main.o mix.o
	$(CC) $^ -o $@

-include *.d
