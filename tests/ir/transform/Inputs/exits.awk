# Prints a function with n variables and n early exits to one block, which reads them all.
BEGIN {
    print "define i32 @exits(i8 %x) {\n%limit = zext i8 %x to i32"
    for (i = 0; i < n; i++)
        printf "%%v%d = alloca i32\nstore i32 %d, ptr %%v%d\n", i, i, i
    for (i = 0; i < n; i++) {
        printf "%%new%d = mul i32 %%limit, %d\nstore i32 %%new%d, ptr %%v%d\n", i, i + 2, i, i
        printf "%%c%d = icmp eq i32 %%limit, %d\n", i, i
        printf "br i1 %%c%d, label %%done, label %%b%d\nb%d:\n", i, i, i
    }
    print "br label %done\ndone:\n%s0 = add i32 0, 0"
    for (i = 0; i < n; i++)
        printf "%%r%d = load i32, ptr %%v%d\n%%s%d = add i32 %%s%d, %%r%d\n", i, i, i + 1, i, i
    printf "ret i32 %%s%d\n}\n", n
}
