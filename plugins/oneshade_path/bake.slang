// Gives each tree a copy of its mesh's vertices, in the world. It reads the buffers that all pipelines share.
import oneshade;
import oneshade.scene.vertex;

// What a row holds, if a transform changes it.
static const int POSITION = 1;
static const int NORMAL = 2;
static const int TANGENT = 3;
static const int TRANSFORM0 = 4, TRANSFORM1 = 5, TRANSFORM2 = 6;  // Its own rows.

// One row of each vertex. Its `stream` has `width` numbers for each, and the rest are `otherwise`.
struct Row
{
    StructuredBuffer<float> stream;
    int width;
    float otherwise;
    int role;
    int place;  // Among a vertex's rows.

    float4 baked(int vertex, float3x4 transform)
    {
        float4 given;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            given[i] = select(i < width, stream[vertex * width + min(i, max(width - 1, 0))], otherwise);
        [ForceUnroll]
        for (int i = 0; i < 3; i++)
            given = select(bool4(role == TRANSFORM0 + i), transform[i], given);
        let moved = placed(Vertex(given.xyz, given.xyz, given), transform, float3(0));
        let other = select(bool4(role == TANGENT), moved.tangent, given);
        let vector = select(bool3(role == POSITION), moved.position, moved.normal);
        return select(bool4(or(role == POSITION, role == NORMAL)), float4(vector, 0), other);
    }
};

struct Bake
{
    int start;  // The run of `copies` that come from these streams.
    int end;
    int rows;
    Row row0;  // The position.
    Row row1;
    Row row2;
    Row row3;
    Texture2D<uint4> copies;  // For each: its vertex in the streams, its place among `vertices`, and its tree.
    Vectors transforms;
    [format("rgba32f")] WTexture2D<float4> vertices;
    [format("rgba32f")] WTexture2D<float4> positions;  // Of the copies alone, for the hierarchy.
};

ParameterBlock<Bake> bake;

float4 write_row(Row row, int3 copy, float3x4 transform)
{
    let baked = row.baked(copy.x, transform);
    bake.vertices.Store(array_texel(copy.y * bake.rows + row.place).xy, baked);
    return baked;
}

[shader("compute")]
[numthreads(256, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let index = bake.start + int(thread.x);
    if (index >= bake.end)
        return;
    let copy = int3(bake.copies.Load(array_texel(index)).xyz);
    let transform = transform_at(bake.transforms, copy.z);
    bake.positions.Store(array_texel(index).xy, write_row(bake.row0, copy, transform));
    write_row(bake.row1, copy, transform);
    write_row(bake.row2, copy, transform);
    write_row(bake.row3, copy, transform);
}
