#include "check/finding_table.h"

#include <stdlib.h>

/* Entries never change once they are in a bucket. Loads of a bucket pair with the exchange that
 * put its first entry there. */
struct unc_table_entry {
    uint64_t key;
    void *value;
    struct unc_table_entry *next;
};

static _Atomic(struct unc_table_entry *) *bucket_of(struct unc_table *table, uint64_t key) {
    return &table->buckets[(key >> 40) % UNC_TABLE_BUCKETS];
}

static void *search(const struct unc_table_entry *entry, uint64_t key) {
    while (entry && entry->key != key) {
        entry = entry->next;
    }
    return entry ? entry->value : NULL;
}

void *unc_table_find(struct unc_table *table, uint64_t key) {
    return search(atomic_load(bucket_of(table, key)), key);
}

void *unc_table_add(struct unc_table *table, uint64_t key, void *value) {
    struct unc_table_entry *entry = malloc(sizeof *entry);
    if (!entry) {
        return NULL;
    }
    *entry = (struct unc_table_entry){key, value, atomic_load(bucket_of(table, key))};
    do {
        void *earlier = search(entry->next, key);
        if (earlier) {
            free(entry);
            return earlier;
        }
    } while (!atomic_compare_exchange_weak(bucket_of(table, key), &entry->next, entry));
    return value; /* NOLINT(clang-analyzer-unix.Malloc): the bucket holds the entry */
}
