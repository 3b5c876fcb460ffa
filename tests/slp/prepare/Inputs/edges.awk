# Prints a function with some loops of 32 trips. A switch of some cases leads out of each,
# to one block with some phis.
BEGIN {
    print "define i32 @edges(ptr %p, i8 %x) {\nentry:\nbr label %loop0"
    for (n = 0; n < loops; n++) {
        printf "loop%d:\n%%i%d = phi i32 [0, %%%s], [%%next%d, %%latch%d]\n", n, n,
            n ? "latch" (n - 1) : "entry", n, n
        printf "%%at%d = getelementptr i32, ptr %%p, i32 %%i%d\n", n, n
        printf "%%v%d = load i32, ptr %%at%d\n%%k%d = and i32 %%v%d, 65535\n", n, n, n, n
        printf "switch i32 %%k%d, label %%latch%d [\n", n, n
        for (i = 0; i < cases; i++)
            printf "i32 %d, label %%found\n", n * cases + i
        printf "]\nlatch%d:\n%%next%d = add i32 %%i%d, 1\n", n, n, n
        printf "%%more%d = icmp ult i32 %%next%d, 32\n", n, n
        printf "br i1 %%more%d, label %%loop%d, label %%loop%d\n", n, n, n + 1
    }
    printf "loop%d:\nret i32 -1\nfound:\n", loops
    for (r = 0; r < phis; r++) {
        printf "%%r%d = phi i32 ", r
        for (n = 0; n < loops; n++)
            for (i = 0; i < cases; i++)
                printf "%s[%s, %%loop%d]", n || i ? ", " : "", r ? r * n : "%i" n, n
        print ""
    }
    print "%s0 = zext i8 %x to i32"
    for (r = 0; r < phis; r++)
        printf "%%s%d = add i32 %%s%d, %%r%d\n", r + 1, r, r
    printf "ret i32 %%s%d\n}\n", phis
}
