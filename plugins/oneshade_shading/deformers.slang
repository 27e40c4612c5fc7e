// The built-in deformers, which are glTF's.
import oneshade.scene.vertex;

// Linear blend skinning.
struct Skin : IDeformer
{
    Table2D joints;  // For each joint, the three rows of its transform from the mesh at rest.
    Table2D influences;  // For each vertex, four joints and then their four weights, as often as needed.

    void deform(inout MeshVertex vertex)
    {
        var blend = float3x4(0);
        var total = 0.0;
        for (int column = 0; column < influences.size.x; column += 2)
        {
            let chosen = int4(influences.load(column, vertex.index));
            let weights = influences.load(column + 1, vertex.index);
            [ForceUnroll]
            for (int i = 0; i < 4; i++)
                blend += weights[i] * float3x4(joints.load(0, chosen[i]), joints.load(1, chosen[i]), joints.load(2, chosen[i]));
            total += dot(weights, float4(1));
        }
        if (total == 0)
            return;
        let moved = placed(Vertex(vertex.position, vertex.normal, vertex.tangent), blend / total, float3(0));
        vertex.position = moved.position;
        vertex.normal = moved.normal;
        vertex.tangent = moved.tangent;
    }
};

// Morph targets, or blend shapes.
struct Morph : IDeformer
{
    Table2D offsets;  // A row for each target, with a texel for each vertex.
    // For each row, its weight, and what it is added to: from 0 to 5, the position, normal, tangent, color, uv or uv1.
    Table1D weights;

    void deform(inout MeshVertex vertex)
    {
        for (int row = 0; row < weights.size; row++)
        {
            let given = weights.load(row);
            let field = int(given.y);
            let offset = given.x * offsets.load(vertex.index, row);
            vertex.position += float(field == 0) * offset.xyz;
            vertex.normal += float(field == 1) * offset.xyz;
            vertex.tangent.xyz += float(field == 2) * offset.xyz;
            vertex.color += float(field == 3) * offset;
            vertex.uv += float(field == 4) * offset.xy;
            vertex.uv1 += float(field == 5) * offset.xy;
        }
    }
};
