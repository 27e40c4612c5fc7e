// From a mesh's own vertices to the world. Colour, shadows, tracing and export all place vertices here.
import oneshade;

struct Vertex
{
    float3 position;
    float3 normal;  // Zero if the mesh has none,
    float4 tangent;  // as is this. Its w is the handedness.
};

// `vertex` under an object's transform, with its position given from `origin`.
Vertex placed(Vertex vertex, float3x4 transform, float3 origin)
{
    let linear = float3x3(transform);
    // The inverse transpose, up to its determinant.
    let cofactors = float3x3(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    let mirror = dot(linear[0], cofactors[0]) < 0 ? -1.0 : 1.0;
    let translation = float3(transform[0].w, transform[1].w, transform[2].w) - origin;
    return {
        mul(linear, vertex.position) + translation,
        mirror * unit(mul(cofactors, vertex.normal)),
        float4(unit(mul(linear, vertex.tangent.xyz)), vertex.tangent.w < 0 ? -mirror : mirror)
    };
}

// One of an array of transforms, each three rows long.
float3x4 transform_at(Vectors transforms, int index)
{
    return float3x4(transforms[3 * index], transforms[3 * index + 1], transforms[3 * index + 2]);
}
