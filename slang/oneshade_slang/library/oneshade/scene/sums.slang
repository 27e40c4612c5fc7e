// The sums of gradients over a picture. gradients/sums.py lays them out, and defines the constants.
//
// WebGPU cannot add floats atomically, so a sum is a 64-bit integer. That also makes it the same in any order.
import oneshade;
import oneshade.tracking;

// Which components of the material's rows, and of lights', are wanted: a bit for each row.
extern static const int TRACKED_X = 0, TRACKED_Y = 0, TRACKED_Z = 0, TRACKED_W = 0;
extern static const int LIGHT_X = 0, LIGHT_Y = 0, LIGHT_Z = 0, LIGHT_W = 0;
static const int LAST_ROW_BIT = 30;  // It stands for later rows too.

// Which maps are wanted, and how their samplers work: a bit for each slot.
extern static const int TRACKED_SLOTS = 0, HAS_ALPHA = 0;
extern static const int CLAMPS_U = 0, CLAMPS_V = 0, MIRRORS_U = 0, MIRRORS_V = 0;
extern static const int NEAREST_MAGNIFY = 0, NEAREST_MINIFY = 0, NEAREST_MIP = 0;

// A number has a sum for each run of so many exponents, so none of its digits are lost.
static const int EXPONENTS_PER_SUM = 8;

// An image or a table has one sum for each channel of a texel, in a unit of its own. A record says where they are.
static const int RECORD_INTEGERS = 32;
static const int RECORD_EXPONENT = 1, RECORD_FIRST_CELL = 2, RECORD_CELLS = 3, RECORD_STARTS = 4;

// The first words count faults. Each record's greatest gradient follows.
static const int FAULT_WORDS = 2;
static const int FIRST_SUM_WORD = 4096;

bool has_bit(int bits, int index) { return (bits >> min(index, LAST_ROW_BIT) & 1) != 0; }

bool4 has_bits(int4 bits, int index) { return (bits >> min(index, LAST_ROW_BIT) & 1) != 0; }

bool4 wanted_numbers(int row) { return has_bits(int4(TRACKED_X, TRACKED_Y, TRACKED_Z, TRACKED_W), row); }

struct SumPlaces
{
    int first_number;  // Of the material's numbers. The environment has the first four, and lights the next.
    int first_map;  // Records: one for each of its slots,
    int first_table;  // and one for each table that is wanted.
};

// A `window` is the first sum that a pass keeps, and how many.
struct SumWords
{
    RWStructuredBuffer<Atomic<int>> words;

    static int first_where(bool4 flags, int4 values)
    {
        return select(flags.x, values.x, select(flags.y, values.y, select(flags.z, values.z, values.w)));
    }

    // Adds to the `wanted` ones of four sums. Only a few carry, so those share one atomic.
    void add(int2 window, int first, int4 offsets, int4 high, int4 low, bool4 wanted)
    {
        let kept = first - window.x + offsets;
        let adds = and(and(wanted, (high | low) != 0), uint4(kept) < uint(window.y));
        let at = FIRST_SUM_WORD + 2 * kept;
        var before = int4(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            if (adds[i])
                before[i] = words[at[i]].add(low[i]);
        }
        let after = int4(uint4(before) + uint4(low));
        let wrapped = select(((before ^ after) & (low ^ after)) < 0, select(low < 0, int4(-1), int4(1)), int4(0));
        var carried = select(adds, high + wrapped, int4(0));
        while (any(carried != 0))  // With two ways out: see workarounds.slang.
        {
            let place = first_where(carried != 0, at);
            words[place + 1].add(first_where(carried != 0, carried));
            carried = select(first_where(carried != 0, int4(0, 1, 2, 3)) == int4(0, 1, 2, 3), int4(0), carried);
            if (all(carried == 0))
                break;
        }
    }

    void add_texel(int2 window, int first, bool4 wanted, float4 value)
    {
        let high = round(value * exp2(-32.0));
        let low = min(round(value - high * 4294967296.0), 2147483520.0);
        add(window, first, int4(0, 1, 2, 3), int4(high), int4(low), wanted);
    }
};

struct Sums
{
    SumPlaces places;
    Integers records;  // They follow the `window`.
    RWStructuredBuffer<Atomic<int>> words;

    int2 window() { return int2(records[0], records[1]); }

    // Zero where it is not finite, which is counted, and an error. Bits are tested, as a driver may assume that floats are.
    float4 finite(float4 gradient)
    {
        let broken = (asint(gradient) & 0x7f800000) == 0x7f800000;
        if (any(broken))
            words[1].add(1);
        return select(broken, float4(0), gradient);
    }

    void overran() { words[0].max(1); }

    void add_numbers(int first, float4 gradient, bool4 wanted)
    {
        let bits = asint(finite(select(wanted, gradient, float4(0))));
        let exponents = bits >> 23 & 0xff;
        let sizes = select(exponents > 0, (bits & 0x7fffff | 0x800000) << exponents % EXPONENTS_PER_SUM, int4(0));
        let each = 256 / EXPONENTS_PER_SUM;
        let offsets = each * int4(0, 1, 2, 3) + exponents / EXPONENTS_PER_SUM;
        if (any(wanted))
            SumWords(words).add(window(), first * each, offsets, int4(0), select(bits < 0, -sizes, sizes), wanted);
    }

    void add_material(int row, float4 gradient) { add_numbers(places.first_number + 4 * row, gradient, wanted_numbers(row)); }

    void add_environment(float4 gradient) { add_numbers(0, gradient, bool4(true)); }

    void add_light(int first_row, int row, float4 gradient)
    {
        add_numbers(4 * (1 + first_row + row), gradient, has_bits(int4(LIGHT_X, LIGHT_Y, LIGHT_Z, LIGHT_W), row));
    }

    int field(int record, int index) { return records[(1 + record) * RECORD_INTEGERS + index]; }

    // In a record's unit. Python picks another and runs the pass again if the greatest does not suit it.
    float4 scaled(int record, float4 gradient)
    {
        let kept = finite(gradient);
        let greatest = asint(max(max3(abs(kept.rgb)), abs(kept.a)));
        if (greatest > words[FAULT_WORDS + record].load())
            words[FAULT_WORDS + record].max(greatest);
        return kept * asfloat(field(record, RECORD_EXPONENT) + 127 << 23);
    }

    void add_cell(int index, float4 gradient)
    {
        [ForceUnroll]
        for (int i = 0; i < TRACKED_TABLES; i++)
        {
            let record = places.first_table + i;
            let cell = index - field(record, RECORD_FIRST_CELL);
            if (uint(cell) < uint(field(record, RECORD_CELLS)))
                SumWords(words).add_texel(window(), field(record, RECORD_STARTS) + 4 * cell, bool4(true), scaled(record, gradient));
        }
    }

    // The transpose of a blend of four texels at one level of a record.
    void add_blend(int record, int level, int4 texels, float4 shares, float4 gradient)
    {
        let value = scaled(record, gradient);
        for (int i = 0; i < 4; i++)
            SumWords(words).add_texel(window(), field(record, RECORD_STARTS + level) + 4 * texels[i], bool4(true), shares[i] * value);
    }

    // The transpose of a sampler's read of an image of `size`: each texel gets the share that it gave.
    void add_sample(int slot, int2 size, float2 uv, float level, float4 gradient)
    {
        let record = places.first_map + slot;
        let kept = window();
        let wanted = bool4(true, true, true, has_bit(HAS_ALPHA, slot));
        let channels = 3 + int(wanted.a);
        let value = scaled(record, gradient);
        let nearest = select(level > 0, has_bit(NEAREST_MINIFY, slot), has_bit(NEAREST_MAGNIFY, slot));
        let depth = clamp(select(has_bit(NEAREST_MIP, slot), ceil(level - 0.5), level), 0, firstbithigh(uint(size.x | size.y)));
        var mip = int(depth);
        var share = select(any(value != 0), 1 - frac(depth), 0.0);
        while (share > 0)  // With two ways out: see workarounds.slang.
        {
            let extent = max(size >> mip, 1);
            let place = select(bool2(nearest), floor(uv * extent), uv * extent - 0.5);
            let start = field(record, RECORD_STARTS + mip);
            let low = wrapped(slot, floor(place), extent);
            let high = wrapped(slot, floor(place) + 1, extent);
            [ForceUnroll]
            for (int corner = 0; corner < 4; corner++)
            {
                let further = (int2(corner) & int2(1, 2)) != 0;
                let at = select(further, high, low);
                let shares = select(further, frac(place), 1 - frac(place));
                SumWords(words).add_texel(kept, start + (at.y * extent.x + at.x) * channels, wanted, value * (share * shares.x * shares.y));
            }
            share = select(mip++ > depth, 0.0, frac(depth));
            if (share <= 0)
                break;
        }
    }

    static int2 wrapped(int slot, float2 texel, int2 extent)
    {
        let mirrors = bool2(has_bit(MIRRORS_U, slot), has_bit(MIRRORS_V, slot));
        let period = float2(select(mirrors, 2 * extent, extent));
        let within = texel - period * floor((texel + 0.5) / period);
        let repeated = select(mirrors, min(within, period - 1 - within), within);
        return int2(clamp(select(bool2(has_bit(CLAMPS_U, slot), has_bit(CLAMPS_V, slot)), texel, repeated), 0, extent - 1));
    }
};
