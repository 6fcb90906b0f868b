/* Builds a region's kernels, through a cache on disk.
 *
 * An entry is a checksum, the whole of its key, and the driver's binary. It is written under another
 * name and then renamed, so readers never see part of one. One that is damaged is written again. */

HEDDLE_RARE unsigned long heddle_checksum(unsigned long sum, const char *bytes, long count) {
    while (count--) sum = (sum ^ (unsigned char)*bytes++) * 0x100000001b3UL; /* FNV-1a */
    return sum;
}

/* Makes the cache's directory, and names the key's entry in it. It returns 0 if there is to be no cache. */
HEDDLE_RARE int heddle_entry_path(char *path, const char *key) {
    const struct heddle_libc *libc = &heddle_libc;
    const char *root = heddle_getenv("HEDDLE_CACHE"), *below = "";
    char *slash = path;
    if (!root) {
        root = heddle_getenv("XDG_CACHE_HOME");
        below = root && *root ? "/heddle" : (root = heddle_getenv("HOME"), "/.cache/heddle");
    }
    if (!root || !*root ||
        libc->snprintf(path, heddle_path_max, "%s%s/%016lx", root, below, heddle_checksum(1, key, heddle_length(key))) >= heddle_path_max)
        return 0;
    while ((slash = libc->strchr(slash + 1, '/'))) {
        *slash = 0;
        libc->mkdir(path, 0700);
        *slash = '/';
    }
    return 1;
}

/* A whole file with a zero after it, to be freed; or null. */
HEDDLE_RARE char *heddle_read_file(const char *path, long *bytes) {
    const struct heddle_libc *libc = &heddle_libc;
    void *file = libc->fopen(path, "rbe");
    char *text = 0, *larger;
    unsigned long room = 0;
    for (*bytes = 0; file && (unsigned long)*bytes == room; text = larger) {
        room = 2 * room + 65536;
        if (!(larger = (char *)libc->realloc(text, room + 1))) {
            libc->free(text);
            text = 0;
            break;
        }
        *bytes += (long)libc->fread(larger + *bytes, 1, room - (unsigned long)*bytes, file);
        larger[*bytes] = 0;
    }
    if (file) libc->fclose(file);
    return text;
}

/* The binary starts on a multiple of 8 bytes, as a loader may need. */
HEDDLE_RARE long heddle_key_bytes(const char *key) { return (heddle_length(key) + 8) & -8L; }

HEDDLE_RARE void *heddle_load_entry(struct heddle_device *device, const char *path, const char *key) {
    long bytes, head = 8 + heddle_key_bytes(key);
    char *entry = heddle_read_file(path, &bytes);
    void *module = 0;
    if (entry && bytes > head && *(unsigned long *)(void *)entry == heddle_checksum(1, entry + 8, bytes - 8) &&
        heddle_same_text(entry + 8, key))
        module = heddle_driver_load(device, heddle_gpu.program, entry + head, bytes - head);
    heddle_libc.free(entry);
    return module;
}

HEDDLE_RARE void heddle_save_entry(const char *path, const char *key, const char *binary, long bytes) {
    const struct heddle_libc *libc = &heddle_libc;
    unsigned long sum = heddle_checksum(heddle_checksum(1, key, heddle_key_bytes(key)), binary, bytes);
    char draft[heddle_path_max + 8];
    void *file;
    int whole;
    libc->snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    if (!(file = libc->fdopen(libc->mkstemp(draft), "wb"))) return;
    whole = libc->fwrite(&sum, sizeof sum, 1, file) && libc->fwrite(key, (unsigned long)heddle_key_bytes(key), 1, file) &&
            libc->fwrite(binary, (unsigned long)bytes, 1, file);
    if (libc->fclose(file) || !whole || libc->rename(draft, path)) libc->remove(draft);
}

HEDDLE_RARE void *heddle_build(struct heddle_device *device) {
    const struct heddle_program *program = heddle_gpu.program;
    long room = heddle_length(program->source) + heddle_length(program->options) + 3 * heddle_text_room, bytes = 0;
    char path[heddle_path_max], *key = heddle_map(room), *binary = 0;
    void *module = 0;
    int cached;
    if (!key) return 0;
    heddle_libc.snprintf(key, (unsigned long)room, "%s\n%s\n%s\n%s", device->name, device->identity, program->options, program->source);
    if ((cached = heddle_entry_path(path, key))) module = heddle_load_entry(device, path, key);
    if (!module) module = heddle_driver_compile(device, program, cached ? &binary : 0, &bytes);
    if (module && binary && bytes) heddle_save_entry(path, key, binary, bytes);
    heddle_libc.free(binary);
    heddle_unmap(key, room);
    return module;
}

HEDDLE_RARE int heddle_build_everywhere(void) {
    struct heddle_program *program = heddle_gpu.program;
    long i;
    for (i = 0; i < heddle_gpu.chosen && !program->broken; i++) {
        struct heddle_device *device = heddle_gpu.choice[i];
        program->broken = device->lacks & program->needs || !(program->modules[device - heddle_gpu.devices] = heddle_build(device));
    }
    if (!program->broken) heddle_gpu.failure = 0; /* the driver may have refused an entry */
    return program->built = !program->broken;
}
