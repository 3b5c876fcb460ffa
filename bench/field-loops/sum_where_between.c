// Databases: the sum of one column over the rows that another selects.
#include "../kernels/kernel.h"

int64_t sum_where_between(const int32_t *dates, const int32_t *amounts, int n) {
    int64_t total = 0;
    for (int i = 0; i < n; i++)
        if (dates[i] >= -1000 && dates[i] < 1 << 30)
            total += amounts[i];
    return total;
}
