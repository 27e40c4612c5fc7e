// Read-only arrays. They are kept in textures, since WebGPU promises a shader only eight storage buffers.
import oneshade.tracking;

static const int ARRAY_WIDTH_BITS = 11;
static const int ARRAY_WIDTH = 1 << ARRAY_WIDTH_BITS;

int3 array_texel(int index) { return int3(index & (ARRAY_WIDTH - 1), index >> ARRAY_WIDTH_BITS, 0); }

// The numbers of one material or light, four to a row.
interface IRows
{
    float4 numbers(int row);
};

struct Vectors
{
    Texture2D<float4> texels;

    __subscript(int index) -> float4 { get { return texels.Load(array_texel(index)); } }
};

struct Integers
{
    Texture2D<uint> texels;

    __subscript(int index) -> int { get { return int(texels.Load(array_texel(index))); } }
};

// The rows of a table from `start` on.
struct TableRows : IRows
{
    Vectors table;
    int start;

    float4 numbers(int row) { return light_numbers(table[start + row], start, row); }
};
