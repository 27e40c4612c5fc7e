// A BRDF alone, for another engine to call. Python adds `exported_brdf`, which fills a `Given` from its
// parameters, and an entry point that keeps it alive.

extern struct Shader : IShader;
extern static const int NUMBER_ROWS;
extern static const int ATTRIBUTE_NUMBERS;
extern static const int MAP_SLOTS;
extern static const bool HAS_TABLES;

// GLSL ES has no storage buffers, so tables are in a texture, with four words to a texel.
Texture2D<uint4> exported_tables;

struct ExportedWords : ITableWords
{
    static uint word(int index)
    {
        if (HAS_TABLES)
            return exported_tables.Load(array_texel(index >> 2))[index & 3];
        return asuint(1.0);  // What a handle of zeros reads.
    }
};

export struct TableWords : ITableWords = ExportedWords;

struct Given : IInputs
{
    float4 rows[NUMBER_ROWS];
    Point shaded;
    float attributes[ATTRIBUTE_NUMBERS];
    float4 texels[MAP_SLOTS];  // The engine samples the maps.

    float4 numbers(int row) { return rows[row]; }
    Coordinates coordinates(int set) { return {}; }
    float4 sample(int slot, Coordinates at) { return texels[slot]; }
    float3 position() { return shaded.position; }
    override Point point(int set) { return shaded; }
    override float mesh_attribute(int index, float otherwise) { return attributes[index]; }

    float3 scattered(float3 v, float3 l)
    {
        let described = describe<Shader>(this, float4(1));
        // WebGL lets structs nest only four deep, so the model is kept out of `Shaded`.
        let point = Facing(described.surface, mesh_axes(), v);
        return described.brdf.seen_from(point.surface, point.v).eval(point.frame.to_local(l));
    }
};
