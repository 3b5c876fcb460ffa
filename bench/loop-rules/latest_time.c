// A maximum whose vector form is slow, and needs several accumulators.
#include "../kernels/kernel.h"

int64_t latest_time(const int64_t *times, int n) {
    int64_t latest = INT64_MIN;
    for (int i = 0; i < n; i++)
        if (times[i] > latest)
            latest = times[i];
    return latest;
}
