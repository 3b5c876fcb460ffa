/* In a butterfly two lanes share both operands, as in `x + y` and `x - y`. Read as `x + y` and
 * `-y + x`, one operand is the vector of the stage before as it stands, and only the other needs a
 * shuffle. */
#include "slp/extend/extend.h"
#include "slp/value_set.h"

void slp_cross_butterflies(Graph *g, Pack *pack, Row *rows, const bool *commuting) {
    uint32_t partners[MAX_LANES], pairs = 0;
    ValueSet seen;
    slp_empty_set(&seen, 2 * pack->count);
    for (uint32_t i = 0; i < pack->count; i++) {
        IrValue *x = rows[i][0].value, *y = rows[i][1].value;
        if (!commuting[i] || !x->block || !y->block ||
            slp_info(g, x)->height != slp_info(g, y)->height)
            return;
        partners[i] = i;
        bool is_shared = slp_has_value(&seen, x);
        for (uint32_t j = 0; is_shared && j < i; j++)
            if (partners[j] == j && ((rows[j][0].value == x && rows[j][1].value == y) ||
                                     (rows[j][0].value == y && rows[j][1].value == x))) {
                partners[i] = j;
                partners[j] = i;
                pairs++;
                break;
            }
        slp_add_value(&seen, x);
        slp_add_value(&seen, y);
    }

    for (uint32_t i = 0; 2 * pairs == pack->count && i < pack->count; i++)
        if ((slp_compare_anchors(g, rows[i][0].value, rows[i][1].value) < 0) != (i < partners[i])) {
            SWAP(rows[i][0], rows[i][1]);
            pack->lanes[i].swap = pack->lanes[i].swap ? SWAP_NONE : SWAP_BUTTERFLY;
        }
}
