/* usage: compare LIBRARY LIBRARY <NAMES
 * Runs each named function of both libraries on the same words, and compares what they write. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void Function(const uint64_t *in, uint64_t *out);

static uint64_t next_word(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t word = *state ^ *state >> 31;
    return *state >> 62 == 0 ? 0 : *state >> 62 == 1 ? UINT64_MAX : word;
}

int main(int count, char **arguments) {
    void *libraries[2] = {dlopen(arguments[1], RTLD_NOW), dlopen(arguments[count - 1], RTLD_NOW)};
    int compared = 0;
    uint64_t state = 1;
    for (char name[64]; libraries[0] && libraries[1] && scanf("%63s", name) == 1; compared++) {
        for (int round = 0; round < 200; round++) {
            uint64_t in[12], out[2][4] = {{0}};
            for (int i = 0; i < 12; i++)
                in[i] =
                    i >= 4 && round % 3 == 0 && next_word(&state) ? in[i - 4] : next_word(&state);
            in[4] |= 2; /* No division by zero. */
            for (int i = 0; i < 2; i++)
                ((Function *)dlsym(libraries[i], name))(in, out[i]);
            if (memcmp(out[0], out[1], sizeof out[0]) != 0) {
                printf("%s differs\n", name);
                break;
            }
        }
    }
    printf("compared %d functions\n", compared);
    return 0;
}
