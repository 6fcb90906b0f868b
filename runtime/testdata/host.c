/* Loads library.c as a plug-in, runs it and unloads it, twice. It holds no runtime itself. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
        if (!plugin) return puts(dlerror()), 1;
        ((void (*)(void))dlsym(plugin, "library"))();
        dlclose(plugin);
    }
    puts("ok");
    return 0;
}
