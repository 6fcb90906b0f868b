/* Libraries that are loaded as the program runs. */

/* Found in the library itself, since the user's file may define any of these names. */
struct heddle_libc {
    void *(*malloc)(unsigned long);
    void *(*realloc)(void *, unsigned long);
    void (*free)(void *);
    int (*snprintf)(char *, unsigned long, const char *, ...);
    int (*dprintf)(int, const char *, ...);
    void *(*fopen)(const char *, const char *);
    void *(*fdopen)(int, const char *);
    unsigned long (*fread)(void *, unsigned long, unsigned long, void *);
    unsigned long (*fwrite)(const void *, unsigned long, unsigned long, void *);
    int (*fclose)(void *);
    int (*mkstemp)(char *);
    int (*mkdir)(const char *, unsigned);
    int (*rename)(const char *, const char *);
    int (*remove)(const char *);
    char *(*strchr)(const char *, int);
    unsigned long (*strtoul)(const char *, char **, int);
    double (*strtod)(const char *, char **);
    int (*setenv)(const char *, const char *, int);
    char *(*initstate)(unsigned, char *, unsigned long);
    char *(*setstate)(char *);
    int (*getpagesize)(void);
    int (*getpid)(void);
    void (*quit)(int);
    void (*exit)(int);
};

HEDDLE_ENTRY struct heddle_libc heddle_libc HEDDLE_REMOTE_SYMBOL("libc");

/* Fills a struct of function pointers from a library. The names have a blank after each. */
HEDDLE_RARE int heddle_bind_all(void *library, void *table, const char *names) {
    char *entry = (char *)table;
    for (; library && *names; names++, entry += sizeof(heddle_function)) {
        char name[64], *end = name;
        heddle_function function;
        while (*names != ' ') *end++ = *names++;
        *end = 0;
        if (!(function = heddle_find(library, name))) return 0;
        __builtin_memcpy(entry, &function, sizeof function);
    }
    return library != 0;
}

HEDDLE_RARE int heddle_bind_libc(void) {
    return heddle_libc.exit ||
           heddle_bind_all(heddle_load("libc.so.6", 1), &heddle_libc,
                           "malloc realloc free snprintf dprintf fopen fdopen fread fwrite fclose mkstemp mkdir rename remove "
                           "strchr strtoul strtod setenv initstate setstate getpagesize getpid _exit exit ");
}

/* Runs a step in which a library may start threads. They must not take the program's signals. */
HEDDLE_RARE int heddle_without_signals(int (*step)(void)) {
    unsigned long signals;
    int done;
    heddle_mask_signals(heddle_block, &heddle_asynchronous, &signals);
    done = step();
    heddle_mask_signals(heddle_set_mask, &signals, 0);
    return done;
}
