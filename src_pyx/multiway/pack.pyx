# Making the first batch: sort the rows into runs, and pack their codes into words.


cdef extern from "Python.h":
    enum:
        IS_LITTLE_ENDIAN "PY_LITTLE_ENDIAN"


cdef struct PlaneRecipe:
    bint from_bytes  # whether `recipe` can make this plane
    ByteRecipe recipe


cdef void plan_bytes(const PackedColumn* column, PlaneRecipe* plane) noexcept nogil:
    """Add a one-hot column to its plane's recipe. Columns come in order."""
    cdef int32_t code, bit
    cdef Py_ssize_t offset
    for code in range(1, column.n_values):
        bit = column.shift + code - 1
        if bit % 16 == 0:
            plane.recipe.window[bit // 16] = column.source
        offset = column.source - plane.recipe.window[bit // 16]
        plane.from_bytes &= offset < 16
        plane.recipe.offset[bit] = offset
        plane.recipe.value[bit] = code


cdef inline void add_column(const unsigned_t* codes, Py_ssize_t step, Py_ssize_t n,
                            const PackedColumn* column, uint64_t* words) noexcept nogil:
    cdef uint64_t[MOST_NARROW_VALUES] bits
    cdef uint64_t mask = column.mask
    cdef int32_t shift = column.shift
    cdef Py_ssize_t i
    if column.storage == ONE_HOT:
        for i in range(MOST_NARROW_VALUES):
            bits[i] = (<uint64_t>1 << i >> 1 & mask) << shift
        for i in range(n):
            words[i] |= bits[codes[i * step] % <uint32_t>MOST_NARROW_VALUES]
    elif step == 1:  # which the compiler can vectorise
        for i in range(n):
            words[i] |= (codes[i] & mask) << shift
    else:
        for i in range(n):
            words[i] |= (codes[i * step] & mask) << shift


cdef inline void take_places(const uint64_t* runs, Py_ssize_t n, int32_t* cursor,
                             Py_ssize_t n_runs, int32_t* places) noexcept nogil:
    cdef int32_t first, second, run
    cdef Py_ssize_t start = 0, i
    cdef uint64_t lanes
    if 2 < n_runs <= N_LANES:
        while start < n:
            lanes = 0
            for i in range(start, min(start + LANE_MAX, n)):
                places[i] = cursor[runs[i]] + take_turn(&lanes, runs[i])
            for i in range(n_runs):
                cursor[i] += lanes >> 8 * i & LANE_MAX
            start += LANE_MAX
        return
    if n_runs != 2:
        for i in range(n):
            places[i] = cursor[runs[i]]
            cursor[runs[i]] = places[i] + 1
        return
    first, second = cursor[0], cursor[1]  # In registers they are three times as quick.
    for i in range(n):
        run = runs[i]
        places[i] = first + ((second - first) & -run)
        first += 1 - run
        second += run
    cursor[0], cursor[1] = first, second


cdef inline void repeat_word(uint64_t word, int32_t count, int32_t spare,
                             uint64_t* out) noexcept nogil:
    """With room to spare it writes four copies or more, since a loop of unknown length is slow."""
    cdef int32_t k
    if spare >= 4:
        out[0] = out[1] = out[2] = out[3] = word
    for k in range(4 if spare >= 4 else 0, count):
        out[k] = word


@cython.final
cdef class Packer:
    """Fills a batch from a table. Threads may each take a different part of the rows.

    Row i joins run `groups[i]`. BatchNode k has the runs from `node_start[k]` up to
    `node_start[k + 1]`, and run r has class `labels[r]`. Empty runs are dropped.
    If the layout has no weights, any `weights` are whole, and a row is repeated so often.
    Call `count` for every part, then `pack` for every part, then `finish`.
    """

    cdef Batch batch
    cdef Matrix codes, groups
    cdef const double[::1] weights
    cdef bint repeats
    cdef list ranks
    cdef vector[uint16_t*] rank_cells  # by numeric column
    cdef const int32_t[::1] labels
    cdef vector[Py_ssize_t] part_start
    cdef vector[vector[int32_t]] sizes  # [part][run]
    cdef vector[vector[int32_t]] plane_columns
    cdef vector[PlaneRecipe] recipes

    def __init__(self, Layout layout, *, codes, list ranks, groups, labels, weights, int n_parts):
        cdef Ranks ranked
        self.codes, self.groups = Matrix(codes, "u"), Matrix(groups[:, None], "iu")
        self.labels, self.weights = labels, weights
        cdef Py_ssize_t n_rows = self.codes.n_rows, j
        if not (0 < n_rows < 1 << (31 - FLAG_BITS) and n_rows == self.groups.n_rows
                and (weights is None or len(weights) == n_rows)
                and self.codes.n_columns == layout.n_nominal
                and len(ranks) == <Py_ssize_t>layout.first_rows.size()
                and (layout.class_scales.empty() or max(labels) < layout.class_scales.size())):
            raise ValueError("the shapes do not match")
        self.ranks, self.repeats = ranks, weights is not None and not layout.weighted
        for ranked in ranks:
            self.rank_cells.push_back(<uint16_t*>NULL if ranked is None else ranked.of_row.data())
        self.batch = empty_batch(layout, RunList())
        self.batch.allocate(int(weights.sum()) if self.repeats else n_rows)
        self.part_start = [n_rows * j // n_parts for j in range(n_parts + 1)]
        self.sizes.resize(n_parts)
        self.plane_columns.resize(layout.n_planes)
        self.recipes.resize(layout.n_planes)
        for j in range(layout.n_one_hot_planes):
            memset(self.recipes[j].recipe.offset, 255, 64)
            memset(self.recipes[j].recipe.value, 255, 64)
            self.recipes[j].from_bytes = (
                self.codes.itemsize == 1 and self.codes.column_stride == 1
                and self.codes.row_stride >= self.codes.n_columns)
        for j in range(<Py_ssize_t>layout.columns.size()):
            if layout.columns[j].storage != SORTED:
                self.plane_columns[layout.columns[j].plane].push_back(j)
            if layout.columns[j].storage == ONE_HOT:
                plan_bytes(&layout.columns[j], &self.recipes[layout.columns[j].plane])

    def count(self, int part):
        cdef Py_ssize_t row = self.part_start[part], stop = self.part_start[part + 1], n, i
        cdef uint64_t n_runs = self.labels.shape[0]
        cdef uint64_t[BLOCK] groups
        cdef vector[int32_t] lanes  # four counters a run, so that increments overlap
        cdef uint64_t total, any_bits
        lanes.resize(4 * (n_runs + 1), 0)
        self.sizes[part].resize(n_runs)
        with nogil:
            while row < stop:
                n = min(<Py_ssize_t>BLOCK, stop - row)
                self.groups.read_codes(row, 0, n, groups)
                total = any_bits = 0
                for i in range(n):
                    total += groups[i]
                    any_bits |= groups[i]
                if self.repeats:
                    for i in range(n):
                        lanes[4 * min(groups[i], n_runs) + (i & 3)] += (
                            <int32_t>self.weights[row + i])
                elif any_bits < 2:
                    lanes[0] += n - total
                    lanes[4] += total
                else:
                    for i in range(n):
                        lanes[4 * min(groups[i], n_runs) + (i & 3)] += 1
                row += n
            for i in range(<Py_ssize_t>(4 * n_runs)):
                self.sizes[part][i // 4] += lanes[i]
        if any([lanes[4 * n_runs + i] for i in range(4)]):
            raise ValueError("a row's run is out of range")

    def pack(self, int part, StopCheck stop_check):
        cdef Py_ssize_t row = self.part_start[part], stop = self.part_start[part + 1]
        cdef Py_ssize_t n, i, plane, run
        cdef Py_ssize_t block = (
            BLOCK if self.codes.n_columns < 64 or self.codes.row_stride == 1 else BLOCK // 16)
        cdef vector[int32_t] cursors, stops
        cdef int32_t[BLOCK] counts, spare
        cdef int32_t[BLOCK] places
        cdef uint64_t[BLOCK] words
        cdef uint64_t* out
        cdef int32_t* cursor = room(cursors, self.labels.shape[0])
        cdef int32_t* end = room(stops, self.labels.shape[0])
        cdef int32_t start = 0
        cdef bint unit_weights = self.weights is None
        for run in range(self.labels.shape[0]):
            for i in range(<Py_ssize_t>self.sizes.size()):
                if i == part:
                    cursor[run], end[run] = start, start + self.sizes[i].at(run)
                start += self.sizes[i].at(run)
        with nogil:
            while row < stop:
                n = min(block, stop - row)
                self.groups.read_codes(row, 0, n, words)
                if self.repeats:
                    for i in range(n):
                        counts[i], places[i] = <int32_t>self.weights[row + i], cursor[words[i]]
                        cursor[words[i]] += counts[i]
                        spare[i] = end[words[i]] - places[i]
                else:
                    take_places(words, n, cursor, self.labels.shape[0], places)
                for plane in range(self.batch.layout.n_planes):
                    self.make_words(plane, row, n, words)
                    out = self.batch.plane(plane, 0)
                    if self.repeats:
                        for i in range(n):
                            repeat_word(words[i], counts[i], spare[i], out + places[i])
                    else:
                        for i in range(n):
                            out[places[i]] = words[i]
                if self.batch.weights:
                    for i in range(n):
                        self.batch.weights[places[i]] = 1 if unit_weights else self.weights[row + i]
                stop_check.after(n * self.codes.n_columns)
                row += n

    cdef void make_words(self, Py_ssize_t plane, Py_ssize_t row, Py_ssize_t n,
                         uint64_t* words) noexcept nogil:
        cdef const PlaneRecipe* recipe = &self.recipes[plane]
        cdef const PackedColumn* column
        cdef Py_ssize_t stride = self.codes.row_stride, done = 0, i
        cdef int32_t j
        if recipe.from_bytes:
            # A window may reach 15 bytes past its row, which the last rows don't have.
            done = max(0, min(n, self.codes.n_rows - row - 1 - 15 // stride))
            if not pack_bytes(&recipe.recipe, <uint8_t*>self.codes.at(row, 0), stride, done, words):
                done = 0
        if stride == 1 == self.codes.itemsize and plane < self.batch.layout.n_one_hot_planes:
            self.pack_byte_columns(plane, row, n, words)
            done = n
        memset(words + done, 0, (n - done) * sizeof(uint64_t))
        for j in self.plane_columns[plane]:
            column = &self.batch.layout.columns[j]
            if column.storage == RANKED:
                add_column(self.rank_cells[column.source] + row, 1, n, column, words)
            elif column.storage != ONE_HOT:
                self.add_codes(column, row, n, words)
            elif done < n:
                self.add_codes(column, row + done, n - done, words + done)
        column = &self.batch.layout.row_number
        if self.batch.layout.n_lists and column.plane == plane:
            for i in range(n):
                words[i] |= <uint64_t>(row + i) << column.shift

    cdef void pack_byte_columns(self, Py_ssize_t plane, Py_ssize_t row, Py_ssize_t n,
                                uint64_t* words) noexcept nogil:
        """The one-hot bits from columns of adjacent bytes, as a frame has, a byte at a time."""
        cdef uint8_t[8][BLOCK] parts
        cdef const PackedColumn* column
        cdef const uint8_t* cells
        cdef uint8_t* part
        cdef uint8_t code, bit
        cdef Py_ssize_t i, k
        cdef int32_t j
        for k in range(8):
            memset(parts[k], 0, n)
        for j in self.plane_columns[plane]:
            column = &self.batch.layout.columns[j]
            for k in range(column.n_values - 1 if column.storage == ONE_HOT else 0):
                cells = <uint8_t*>self.codes.at(row, column.source)
                part = parts[(column.shift + k) >> 3]
                code, bit = k + 1, 1 << ((column.shift + k) & 7)
                for i in range(n):
                    part[i] |= bit if cells[i] == code else <uint8_t>0
        for i in range(n):
            for k in range(8):
                (<uint8_t*>words)[8 * i + (k if IS_LITTLE_ENDIAN else 7 - k)] = parts[k][i]

    cdef inline void add_codes(self, const PackedColumn* column, Py_ssize_t row, Py_ssize_t n,
                               uint64_t* words) noexcept nogil:
        cdef char* first = self.codes.at(row, column.source)
        cdef Py_ssize_t stride = self.codes.row_stride
        if self.codes.itemsize == 1:
            add_column(<uint8_t*>first, stride, n, column, words)
        elif self.codes.itemsize == 2:
            add_column(<uint16_t*>first, stride // 2, n, column, words)
        elif self.codes.itemsize == 4:
            add_column(<uint32_t*>first, stride // 4, n, column, words)
        else:
            add_column(<uint64_t*>first, stride // 8, n, column, words)

    def finish(self, node_start):
        cdef vector[Run]* runs = &self.batch.run_list.items
        cdef Run run
        cdef BatchNode node
        cdef const double* scales = self.batch.layout.scales()
        cdef Py_ssize_t k, r, i, entry = 0
        for k in range(len(node_start) - 1):
            node = BatchNode(entry, 0, runs.size(), 0, 0)
            for r in range(node_start[k], node_start[k + 1]):
                run = Run(self.labels[r], 0, 0)
                for i in range(<Py_ssize_t>self.sizes.size()):
                    run.size += self.sizes[i].at(r)
                if self.batch.weights:
                    for i in range(entry, entry + run.size):
                        run.weight += self.batch.weights[i]
                else:
                    run.weight = run.size * (scales[run.label] if scales else 1)
                if run.size:
                    runs.push_back(run)
                node.weight += run.weight
                entry += run.size
            node.size, node.n_runs = entry - node.start, runs.size() - node.first_run
            self.batch.nodes.push_back(node)
        self.batch.n_entries = entry
        return self.batch
