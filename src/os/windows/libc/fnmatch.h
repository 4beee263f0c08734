/* The part of POSIX's header that portable code uses. */
#pragma once

/* 0 for a match. It knows *, ?, [sets] and \, and no flags. */
int fnmatch(const char *pattern, const char *text, int flags);
