// Tables of numbers that a material, mode, term, light or pass reads wherever it likes.
// A field of one of these types is a parameter. It is plain data: where its texels are in the device's store.
import oneshade.tracking;

// Where the store is. An exported function has it in a texture.
interface ITableWords
{
    static uint word(int index);
};

extern struct TableWords : ITableWords = table_store::BufferWords;

// Names in here cannot clash with a plugin's own.
namespace table_store
{
    // All of a device's tables, in cells of four words. A shader that reads none is given no binding for it.
    struct TableStore
    {
        StructuredBuffer<uint> table_words;
    };

    ParameterBlock<TableStore> tables;

    struct BufferWords : ITableWords
    {
        static uint word(int index) { return tables.table_words[index]; }
    };

    // Words are read one by one, so that the compiler can drop those that go unused.
    uint word(int index) { return TableWords.word(index); }

    float4 cell(int index)
    {
        let value = asfloat(uint4(word(4 * index), word(4 * index + 1), word(4 * index + 2), word(4 * index + 3)));
        return TRACKED_TABLES > 0 ? tracked_cell(value, index) : value;
    }

    int clamped(int index, int size) { return max(min(index, size - 1), 0); }

    // The two texels around a coordinate along one axis, and the share of the second.
    struct Span
    {
        int first;
        int second;
        float share;

        __init(float u, int size)
        {
            let position = max(min(u * size - 0.5, size - 1), 0);
            first = clamped(int(position), size);
            second = clamped(first + 1, size);
            share = position - first;
        }
    };

    float4 along_row(int start, Span x) { return lerp(cell(start + x.first), cell(start + x.second), x.share); }

    float4 within_slice(int start, int width, Span x, Span y)
    {
        return lerp(along_row(start + width * y.first, x), along_row(start + width * y.second, x), y.share);
    }
}

// `load` takes a texel's index. `sample` takes coordinates from 0 to 1, with the centre of texel i at
// (i + 0.5) / size, and filters linearly. Both clamp to the edge.
struct Table1D
{
    int start;
    int size;

    float4 load(int x) { return table_store::cell(start + table_store::clamped(x, size)); }

    float4 sample(float u) { return table_store::along_row(start, table_store::Span(u, size)); }
};

// From Python's array[y, x].
struct Table2D
{
    int start;
    int2 size;

    float4 load(int2 at)
    {
        return table_store::cell(start + table_store::clamped(at.x, size.x) + size.x * table_store::clamped(at.y, size.y));
    }

    float4 load(int x, int y) { return load(int2(x, y)); }

    float4 sample(float2 uv)
    {
        return table_store::within_slice(start, size.x, table_store::Span(uv.x, size.x), table_store::Span(uv.y, size.y));
    }

    float4 sample(float u, float v) { return sample(float2(u, v)); }
};

// From Python's array[z, y, x].
struct Table3D
{
    int start;
    int3 size;

    Table2D slice(int z) { return { start + size.x * size.y * table_store::clamped(z, size.z), size.xy }; }

    float4 load(int3 at) { return slice(at.z).load(at.xy); }

    float4 load(int x, int y, int z) { return load(int3(x, y, z)); }

    float4 sample(float3 uvw)
    {
        let z = table_store::Span(uvw.z, size.z);
        return lerp(slice(z.first).sample(uvw.xy), slice(z.second).sample(uvw.xy), z.share);
    }

    float4 sample(float u, float v, float w) { return sample(float3(u, v, w)); }
};
