#pragma once

/* The file that running this name would start, or NULL; release with free. */
char *kj_program_path(const char *name);
