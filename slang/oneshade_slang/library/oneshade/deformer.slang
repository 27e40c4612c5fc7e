// What a deformer is written against. Its [Param] fields and tables are its parameters, as a material's are.
import oneshade.arrays;

// A vertex in its mesh's own frame. What the mesh does not have is zero, and stays absent.
struct MeshVertex
{
    float3 position;
    float3 normal;  // It need not stay a unit vector.
    float4 tangent;  // Its w is the handedness.
    float4 color;
    float2 uv;
    float2 uv1;
    int index;  // Its row in the mesh's arrays, and so in a table that has a value for each vertex.
};

interface IDeformer
{
    void deform(inout MeshVertex vertex);
};

// Fills each deformer's fields from its numbers, and runs it. Python declares one for each list in use.
interface IDeformerList
{
    static void load<R : IRows>(R inputs, inout MeshVertex vertex);
};
