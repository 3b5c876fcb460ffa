void mix(short *restrict out, const short *a, const short *b);
