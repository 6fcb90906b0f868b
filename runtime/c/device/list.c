/* The program behind `heddle devices`. It numbers the devices as the runtime does. */

int main(void) {
    long i;
    if (!heddle_bind_libc()) return 1;
    heddle_gpu.known = heddle_driver_list(heddle_gpu.devices);
    heddle_choose_default();
    if (!heddle_gpu.known && heddle_gpu.failure)
        heddle_libc.dprintf(2, "could not %s (error %ld)", heddle_gpu.failure, heddle_gpu.failure_code);
    for (i = 0; i < heddle_gpu.known; i++) {
        const struct heddle_device *device = &heddle_gpu.devices[i];
        heddle_libc.dprintf(1, "%ld: %s (%s, %.1f GiB)%s%s%s%s%s\n", i, device->name, device->is_gpu ? "GPU" : "not a GPU",
                                (double)device->memory / (1 << 30), device->unfit ? ", unusable: " : "",
                                device->unfit ? device->unfit : device == heddle_gpu.choice[0] ? ", the default" : "",
                                device->lacks & heddle_doubles ? "; not for double" : "",
                                device->lacks & heddle_tiny_floats ? "; not for float" : "",
                                device->lacks & heddle_exact_float_division ? "; not for division or roots in float" : "");
    }
    return 0;
}
