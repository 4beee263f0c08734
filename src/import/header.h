/* Which row of a table's head names the columns, and what it calls them. */
#pragma once

#include "import/table.h"

/* One of table->head, or NULL. */
const struct kj_row *kj_find_header(const struct kj_table *table);

/* Sets names and width, from the header and the rows next to it, or from labels among the data.
 * Drops a header that turns out to be a title. */
void kj_name_columns(struct kj_table *table);
