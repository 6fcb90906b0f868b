/* How many processors the cgroups of this process pay for. */

RARE int scan_file(const char *directory, const char *name, long *first, long *second) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    int count = fscanf(file, "%ld %ld", first, second);
    fclose(file);
    return count;
}

/* No quota is "max" in version 2, and -1 in version 1. */
RARE long quota_in(const char *directory) {
    long quota = 0, period = 0, unused;
    if (scan_file(directory, "cpu.max", &quota, &period) < 2 && scan_file(directory, "cpu.cfs_quota_us", &quota, &unused) > 0)
        scan_file(directory, "cpu.cfs_period_us", &period, &unused);
    return quota > 0 && period > 0 ? (quota + period - 1) / period : LONG_MAX;
}

/* The least quota from each of the listed groups up to the root. A container may see only its own, as the root. */
RARE long quota_of(const char *list, const char *root) {
    long cores = LONG_MAX;
    char line[PATH_MAX / 2], directory[PATH_MAX];
    FILE *file = fopen(list, "re");
    if (!file) return cores;
    while (fgets(line, sizeof line, file)) { /* "0::/a/b" or "4:cpu,cpuacct:/a/b" */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || (*controllers && !strstr(controllers, "cpu"))) continue;
        for (char *end = strchr(path, 0); end; end = strrchr(path, '/')) {
            *end = 0;
            snprintf(directory, sizeof directory, "%s/%s%s", root, controllers, path);
            long quota = quota_in(directory);
            cores = least(cores, quota);
        }
    }
    fclose(file);
    return cores;
}
