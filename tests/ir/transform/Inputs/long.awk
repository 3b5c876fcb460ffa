# Prints one function with n links of a shape: chain, lanes, addresses or blocks.
BEGIN {
    print "define i64 @long(ptr noalias %out, ptr %p0, i64 %x0, i64 %y0) {"
    for (i = 0; i < n; i++) {
        j = i + 1
        op = i % 2 ? "xor" : "add"
        printf "%%x%d = %s i64 %%x%d, %d\n", j, op, i, j
        if (shape == "lanes")
            printf "%%y%d = %s i64 %%y%d, %d\n", j, op, i, j + 5
        if (shape == "addresses")
            printf "%%p%d = getelementptr i8, ptr %%p%d, i64 %%y0\n", j, i
        if (shape == "blocks") {
            printf "%%c%d = icmp eq i64 %%x%d, %%y0\n", j, j
            printf "br i1 %%c%d, label %%early, label %%b%d\nb%d:\n", j, j, j
        }
    }
    printf "store i64 %%x%d, ptr %%out\n", n
    if (shape == "lanes")
        printf "%%next = getelementptr i64, ptr %%out, i64 1\nstore i64 %%y%d, ptr %%next\n", n
    if (shape == "addresses")
        printf "store i8 1, ptr %%p%d\n", n
    print "ret i64 0\nearly:\nret i64 1\n}"
}
