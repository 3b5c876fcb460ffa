# Prints a function with a loop that a switch of some cases enters.
BEGIN {
    print "define void @fill(ptr %p, i32 %x, i4 %trips) {\nentry:\n%t = zext i4 %trips to i64"
    print "%n = shl i64 %t, 2\nswitch i32 %x, label %loop ["
    for (i = 1; i <= cases; i++)
        printf "i32 %d, label %%done\n", 3 * i
    print "]\nloop:\n%i = phi i64 [0, %entry], [%next, %loop]"
    print "%row = getelementptr i32, ptr %p, i64 %i"
    for (i = 0; i < 4; i++)
        printf "%%at%d = getelementptr i32, ptr %%row, i64 %d\nstore i32 %d, ptr %%at%d\n", i, i, i, i
    print "%next = add i64 %i, 4\n%more = icmp ult i64 %next, %n"
    print "br i1 %more, label %loop, label %done\ndone:\nret void\n}"
}
