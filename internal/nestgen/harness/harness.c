/* Fills the arrays of a call, and prints a digest of each when it returns. */

enum { MOST_BLOCKS = 512 };
static const size_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};

static struct block {
    char *start;
    enum type type;
    size_t count;
} blocks[MOST_BLOCKS];
static void *owned[MOST_BLOCKS];
static int block_count, owned_count;
static unsigned long noise_state, kept;

static unsigned long mix(unsigned long hash, unsigned long value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

static unsigned long noise(void) { return mix(mix(1, ++noise_state), 1); }

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory || owned_count == MOST_BLOCKS)
        abort();
    return owned[owned_count++] = memory;
}

/* The sign and payload of a NaN depend on the order of an instruction's operands. */
static unsigned long real_bits(double value)
{
    unsigned long bits = 1;
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return bits;
}

void keep_int(unsigned long value) { kept = mix(kept, value); }

void keep_real(double value) { keep_int(real_bits(value)); }

void *adopt(void *array, enum type type, size_t count, enum data data)
{
    if (block_count == MOST_BLOCKS)
        abort();
    blocks[block_count++] = (struct block){array, type, count};
    for (size_t i = 0; i < count; i++) {
        unsigned long bits = noise();
        double unit = (double)(long)(bits >> 11) * 0x1p-53;
        double real = data == SMALL ? unit + 0.0625 : 2 * unit - 1;
        float single = (float)real;
        if (data == SMALL)
            bits = bits % 16 + 1;
        else if (bits % 8 == 0) /* zeros and ties */
            bits = bits >> 8 & 3, real = single = 0.25f * (float)bits;
        const void *value = type == F64 ? (void *)&real : type == F32 ? (void *)&single : (void *)&bits;
        memcpy((char *)array + i * sizes[type], value, sizes[type]);
    }
    return array;
}

void *fresh(enum type type, size_t count, enum data data)
{
    return adopt(allocate(count * sizes[type]), type, count, data);
}

void *rows(void *array, size_t element_size, const struct call *call)
{
    char *table = allocate(call->dim * sizeof(void *));
    for (int i = 0; i < call->dim; i++) {
        int place = call->repeats ? i % (call->dim / 3) : call->step == 3 ? call->dim - 1 - i : i;
        void *row = (char *)array + element_size * place * call->dim;
        memcpy(table + i * sizeof row, &row, sizeof row);
    }
    return table;
}

/* Every index is below limit; SHUFFLED repeats none among the first limit. */
int *indices(enum order order, int count, int limit)
{
    int *index = allocate(count * sizeof *index);
    for (int i = 0; i < count; i++) {
        int other = (int)(noise() % (order == SHUFFLED && i < limit ? i + 1 : limit));
        if (order == SORTED) {
            int next = i ? index[i - 1] + other % 4 : 0;
            index[i] = next < limit ? next : limit - 1;
        } else if (order == SHUFFLED && i < limit) {
            index[i] = other < i ? index[other] : i;
            index[other] = i;
        } else {
            index[i] = other;
        }
    }
    return index;
}

static unsigned long digest(struct block block)
{
    unsigned long hash = 0;
    for (size_t i = 0; i < block.count; i++) {
        unsigned long bits = 0;
        if (block.type == F64)
            bits = real_bits(((double *)block.start)[i]);
        else if (block.type == F32)
            bits = real_bits(((float *)block.start)[i]);
        else
            memcpy(&bits, block.start + i * sizes[block.type], sizes[block.type]);
        hash = mix(hash, bits);
    }
    return hash;
}

void run(long nest, void (*driver)(const struct call *), struct call call)
{
    block_count = owned_count = 0;
    noise_state = kept = 0;
    call.alpha = 0.7310585786300049;
    driver(&call);
    printf("nest_%ld n=%d m=%d p=%d ld=%d alias=%d: scalars %lx, arrays", nest, call.n, call.m, call.p,
           call.ld, call.alias, kept);
    for (int i = 0; i < block_count; i++)
        printf(" %lx", digest(blocks[i]));
    putchar('\n');
    fflush(stdout);
    for (int i = 0; i < owned_count; i++)
        free(owned[i]);
}
