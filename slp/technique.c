/* The table behind slp/technique.h. */
#include "slp/technique.h"

#include <string.h>

#define AS_INFO(technique, ...) [TECHNIQUE_##technique] = {__VA_ARGS__},
const SlpTechniqueInfo slp_technique_info[TECHNIQUE_COUNT] = {SLP_TECHNIQUES(AS_INFO)};

SlpTechniques slp_extensions(void) {
    SlpTechniques set = 0;
    for (SlpTechnique technique = 0; technique < TECHNIQUE_COUNT; technique++)
        if (!slp_technique_info[technique].is_core)
            set |= slp_only(technique);
    return set;
}

static SlpTechnique find_technique(const char *name, size_t length) {
    for (SlpTechnique technique = 0; technique < TECHNIQUE_COUNT; technique++) {
        const char *known = slp_technique_info[technique].name;
        if (strlen(known) == length && memcmp(known, name, length) == 0)
            return technique;
    }
    return TECHNIQUE_COUNT;
}

const char *slp_read_techniques(const char *list, SlpTechniques *set) {
    for (const char *name = list; *name; name += *name == ',') {
        size_t length = strcspn(name, ",");
        SlpTechnique technique = find_technique(name, length);
        if (technique == TECHNIQUE_COUNT)
            return name;
        *set |= slp_only(technique);
        name += length;
    }
    return NULL;
}
