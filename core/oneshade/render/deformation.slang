// Runs a list of deformers over the vertices of many meshes. All that it reads is among the tables.
import oneshade;

extern struct Deformers : IDeformerList;

static const int GROUP_SIZE = 64;

// The store's second cell holds where the groups' cells start. Each of those holds the first cell of its
// mesh's record, and the group's first vertex.
static const int GROUPS_WORD = 4;

struct Results
{
    RWStructuredBuffer<float> words;
};

ParameterBlock<Results> results;

int whole(int word) { return int(table_store::word(word)); }

struct Numbers : IRows
{
    int start;

    float4 numbers(int row) { return table_store::cell(start + row); }
};

// One vertex's way through the arrays of its mesh, which lie one after another in the order of MeshVertex.
struct Cursor
{
    int word;  // Where the next array starts.
    int present;  // A bit for each array that is left, set if the mesh has it.
    int count;
    int vertex;

    // Where its numbers are in the next array, or -1.
    [mutating]
    int next(int width)
    {
        let has = present & 1;
        let place = has == 1 ? word + width * vertex : -1;
        word += has * width * count;
        present >>= 1;
        return place;
    }

    [mutating]
    vector<float, width> read<let width : int>()
    {
        let place = next(width);
        vector<float, width> value;
        [ForceUnroll]
        for (int i = 0; i < width; i++)
            value[i] = place < 0 ? 0.0 : asfloat(table_store::word(place + i));
        return value;
    }

    [mutating]
    void write<let width : int>(vector<float, width> value)
    {
        let place = next(width);
        if (place < 0)
            return;
        [ForceUnroll]
        for (int i = 0; i < width; i++)
            results.words[place + i] = value[i];
    }
};

[shader("compute")]
[numthreads(GROUP_SIZE, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let group = 4 * (whole(GROUPS_WORD) + int(thread.x) / GROUP_SIZE);
    let record = whole(group);
    let index = whole(group + 1) + int(thread.x) % GROUP_SIZE;
    // A record's first cell: where the mesh's arrays are, which it has, how long they are, and where results go.
    var reader = Cursor(whole(4 * record), whole(4 * record + 1), whole(4 * record + 2), index);
    if (index >= reader.count)
        return;
    var writer = reader;
    writer.word = whole(4 * record + 3);

    MeshVertex vertex;
    vertex.position = reader.read<3>();
    vertex.normal = reader.read<3>();
    vertex.tangent = reader.read<4>();
    vertex.color = reader.read<4>();
    vertex.uv = reader.read<2>();
    vertex.uv1 = reader.read<2>();
    let original = reader.next(1);
    vertex.index = original < 0 ? index : int(asfloat(table_store::word(original)));

    debug_at(vertex.index);
    Deformers.load(Numbers(record + 1), vertex);

    writer.write(vertex.position);
    writer.write(vertex.normal);
    writer.write(vertex.tangent);
    writer.write(vertex.color);
    writer.write(vertex.uv);
    writer.write(vertex.uv1);
}
