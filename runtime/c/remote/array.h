/* How generated code describes arrays to a worker with its own memory: a device or a rank. */

/* runtime.go puts a hash of this text, with its driver, in place of VERSION. */
#define HEDDLE_REMOTE_SYMBOL(name) __asm__("heddle.remote.VERSION." name)

enum { heddle_most_dims = 6 };

/* The subscripts, or the counters, from lo up to hi in each dimension. All zeros is empty. */
struct heddle_range {
    long lo, hi;
};
struct heddle_box {
    struct heddle_range of[heddle_most_dims];
};

/* What some code does with one array. */
struct heddle_use {
    struct heddle_box touched, written; /* these hold all that it may touch, and write */
    struct heddle_box filled;           /* all of this it surely writes */
    long array;                         /* its place in the run's arrays */
    long reads;                         /* it may read an element before it writes it */
};

/* One step from an array's root to an element: add subscript * stride + offset. In a table of rows, then load a pointer. */
struct heddle_dim {
    long stride, offset, is_table;
};

enum {
    heddle_temporary = 1, /* nothing looks at it after the run */
    heddle_sure_ends = 2, /* it has no table, and its least and greatest first subscript are surely used */
    /* The rest are for ranks. */
    heddle_exact_writes = 4, /* each box that is written is surely filled */
    heddle_row_table = 8,    /* it holds the addresses of another array's rows */
    heddle_buffer = 16       /* each rank has memory of its own for it, which starts with no values */
};

struct heddle_array {
    char *root;
    long size; /* of an element */
    long flags;
    long dims;
    struct heddle_dim dim[heddle_most_dims];
    struct heddle_use whole; /* by all launches together */
    char *twin;              /* the runtime's; starts null */
};

HEDDLE_INLINE void heddle_bound(struct heddle_box *box, int dim, long least, long greatest) {
    box->of[dim].lo = least;
    box->of[dim].hi = greatest + 1;
}

HEDDLE_INLINE void heddle_describe(struct heddle_array *array, char *root, long size, long flags) {
    array->root = root;
    array->size = size;
    array->flags = flags;
}

HEDDLE_INLINE void heddle_add_dim(struct heddle_array *array, long stride, long offset, long is_table) {
    struct heddle_dim *dim = &array->dim[array->dims++];
    dim->stride = stride;
    dim->offset = offset;
    dim->is_table = is_table;
}
